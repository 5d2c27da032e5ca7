# @package _global_
method:
  _target_: fairfront.methods.Stochastic
  name: stochastic
  children: 3
  variance: 0.01
  keep_parents: true
  archive: 20            # null is no cap
  dominance: validation  # or training, for the training losses
steps: 20
strategy:
  learning_rate: 0.02
trainer:
  log_every: 5
