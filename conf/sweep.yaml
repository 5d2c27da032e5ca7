defaults:
  - part/labelled
  - part/split
  - part/training
  - part/objectives
  - data: table
  - logger: tensorboard
  - strategy: mgd
  - method: stochastic
  - model: default
  - experiment: null
  - override hydra/sweeper: pareto
  - _self_

resume: false
optimize: hypervolume  # with -m, the figure that is shown first
