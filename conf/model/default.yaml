_target_: fairfront.models.Mlp
hidden: [64, 32]
learning_rate: 0.01
decay: 100000
batch_size: 1024
