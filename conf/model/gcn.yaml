_target_: fairfront.models.Geometric
architecture: GCN
layers: 2
hidden: 16
learning_rate: 0.03
decay: 1000
batch_size: 1024
neighbours: null  # the most that a node keeps, or all; null thins only a large graph
