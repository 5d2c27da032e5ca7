# @package _global_
# Every step of these computes the whole graph, so a mini-batch would save nothing.
model:
  _target_: fairfront.models.Geometric
  layers: 2
  hidden: 16
  learning_rate: 0.03
  decay: 1000
  batch_size: null
