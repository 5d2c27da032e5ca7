_target_: fairfront.models.Gnn
layers: 2
hidden: null      # null is the width that comes nearest to `parameters`
parameters: 1200  # on reviews that is a width of 16, which suits the processor's vectors
learning_rate: 0.02
decay: 10000
batch_size: 1024
