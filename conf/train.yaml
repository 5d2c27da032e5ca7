defaults:
  - part/labelled
  - part/split
  - part/training
  - part/objectives
  - data: table
  - logger: tensorboard
  - strategy: mgd
  - part/single
  - model: default
  - experiment: null
  - _self_

resume: false
optimize: recall  # with -m, what each run returns to the sweeper: a measure, hypervolume, or a list
