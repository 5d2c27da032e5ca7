# Any torch.nn.Module that is called as forward(x, edge_index). It is given in_channels and out_channels if it takes them.
network:
  _target_: null
inputs: null      # own: a node's own features; lines: a row's also hold its neighbourhood's; null is lines on reviews
neighbours: null  # the most that a node keeps, or all; null thins only a large graph
learning_rate: 0.01
decay: 1000       # the weight decay, times the training rows
batch_size: 1024
steps: 400
checks: 4         # how often validation rows are scored, to keep the best weights
