# @package _global_
# Algorithm 2 on all objectives, against the adversary.
defaults: [paper1, _self_]
experiment:
  results: [table2]
