# @package _global_
# The ranking loss on training rows, for each set of objectives.
defaults: [paper1, _self_]
experiment:
  results: [figure5]
