# @package _global_
# What `fairfront train` does.
method:
  _target_: fairfront.methods.Single
  name: train
