# @package _global_
# Every test loss during training, for each set of objectives.
defaults: [paper1, _self_]
experiment:
  results: [figure4]
