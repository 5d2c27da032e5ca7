# @package _global_
# Algorithms 1 and 2 as printed.
defaults:
  - override /model: paper
  - override /method: stochastic
  - override /logger: none
model:
  parameters: 1234  # as in Wang, Carr and Xie
view: hindsight
surrogate: paper
warm_start: 0
method:
  variance: 0.01
  keep_parents: false
  archive: null
  dominance: training
  children: 2      # r, for which the papers give no value
strategy:
  solver: scipy
  normalize: false
  met: 0.0
  momentum: 0.0
  anneal: false
  tolerance: 0.0   # a mini-batch can pass the stopping test by chance
batch_size: 1024   # the papers give none
