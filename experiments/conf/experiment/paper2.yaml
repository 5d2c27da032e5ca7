# @package _global_
# Wang, Carr and Xie. The paper gives no number of generations or of predictor steps.
defaults: [/part/printed, _self_]
objectives: [ndcg, xndcg]
generations: 10
strategy:
  optimizer: adam  # the paper names none, and 75 plain steps of this size barely train the model
  learning_rate: 0.005
experiment:
  _target_: experiments.paper2.run
  results: [pc_fronts, pc_iterations]
  start_steps: 75
  child_steps: [20, 30, 40]
  predictions: 30  # in each direction
  compared_iterations: [10, 25, 50]
  walk:  # keys of strategy=predictor_corrector, over those of `strategy`
    curvature: hessian
    krylov: minres
    iterations: 50
    damping: 0.0
    length: 0.1
    stride: null
    learning_rate: 0.01
    corrections: 1
    corrected: 0.0
