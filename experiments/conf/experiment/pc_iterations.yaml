# @package _global_
# Figures 4 and 5: fewer MINRES iterations.
defaults: [paper2, _self_]
experiment:
  results: [pc_iterations]
