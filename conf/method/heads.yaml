# @package _global_
defaults:
  - override /strategy: constrained
method:
  _target_: fairfront.methods.Heads
  name: heads
  directions: 10
  levels: [0.0025, 0.005, 0.0075, 0.01, 0.0125, 0.015, 0.02, 0.025, 0.03, 0.035, 0.04, 0.05, 0.065, 0.08, 0.1, 0.125, 0.15, 0.2, 0.25]
  joint_levels: [0.01, 0.03, 0.06]
steps: 60
batch_size: 2048
strategy:
  learning_rate: 0.1
trainer:
  log_every: 30
