_target_: fairfront.models.Mlp
hidden: [64, 48, 24]
learning_rate: 0.01
decay: 75000
batch_size: 1024
