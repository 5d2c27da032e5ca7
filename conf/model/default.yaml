_target_: fairfront.models.Mlp
hidden: [64, 32]
leak: 0.1
learning_rate: 0.03
decay: null        # the weight decay, times the training rows; null is 30000 live and 50000 otherwise
batch_size: 1024
depths: [0, 2, 6]  # on a plain graph, residual GNNs with this many layers compete with the MLP on validation rows
