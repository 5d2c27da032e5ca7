defaults:
  - part/labelled
  - part/split
  - part/training
  - part/objectives
  - data: table
  - logger: tensorboard
  - strategy: mgd
  - method: heads
  - model: default
  - experiment: null
  - _self_

resume: false
optimize: hypervolume  # with -m, what each run returns to the sweeper: this, a measure, or a list
