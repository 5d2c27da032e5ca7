# @package _global_
defaults:
  - override /strategy: weighted
method:
  _target_: fairfront.methods.WeightedGrid
  name: weighted
  strengths: [0.1, 0.2, 0.4, 0.8, 1.6, 4.0]
steps: 100
strategy:
  learning_rate: 0.01
trainer:
  log_every: 25
