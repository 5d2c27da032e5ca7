# @package _global_
# The size of the data, and each group's spam rate.
defaults: [paper1, _self_]
experiment:
  results: [table1]
