# @package _global_
# Figures 2 and 3: predictor-corrector against Algorithm 2.
defaults: [paper2, _self_]
experiment:
  results: [pc_fronts]
