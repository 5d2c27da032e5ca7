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
optimize: recall  # with -m, what each run returns to the sweeper: a measure, or a list
periods: 5  # stretches of time, with equal numbers of reviews
start: 0.5  # the share of the reviews that come before the first period
limits: {}  # as for `select`, and so are the next two
maximize: recall
confidence: 0.95
