_target_: fairfront.models.Mlp
hidden: [64, 32]
learning_rate: 0.03
decay: 50000
batch_size: 1024
