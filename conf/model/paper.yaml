_target_: fairfront.models.Gnn
layers: 2
hidden: null      # null is the width that comes nearest to `parameters`
parameters: 1234  # as in Wang, Carr and Xie
learning_rate: 0.02
decay: 10000
batch_size: 1024
