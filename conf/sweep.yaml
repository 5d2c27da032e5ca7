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
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none
  - override hydra/sweeper: pareto
  - _self_

hydra:
  sweep:
    subdir: ${oc.select:job,0}
