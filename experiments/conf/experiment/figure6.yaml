# @package _global_
# Algorithm 2's fronts for each gap, against both baselines.
defaults: [paper1, _self_]
experiment:
  results: [figure6]
