# @package _global_
defaults:
  - override /strategy: predictor_corrector
method:
  _target_: fairfront.front.methods.Walk
  name: predictor_corrector
  settle: 0
steps: 105
