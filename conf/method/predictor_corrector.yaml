# @package _global_
defaults:
  - override /strategy: predictor_corrector
method:
  _target_: fairfront.methods.Walk
  name: predictor_corrector
  settle: 0
  beyond: [-0.1, -0.05, -0.02, 0.02, 0.04, 0.06, 0.09, 0.12, 0.16]
steps: 55
