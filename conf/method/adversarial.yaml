# @package _global_
defaults:
  - override /strategy: adversarial
method:
  _target_: fairfront.methods.AdversarialGrid
  name: adversarial
  covariances: [0, 0.5, 1, 2, 3, 5, 10]
  adversaries: [0.001, 0.03, 0.3]
steps: 150
trainer:
  log_every: 25
