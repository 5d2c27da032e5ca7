defaults: [mgd, _self_]
_target_: fairfront.strategies.PredictorCorrector
learning_rate: 0.004
anneal: false
met: 0.0
towards: gaps  # or one objective
curvature: gauss_newton  # or hessian
krylov: cg               # or minres
iterations: 4
damping: 0.002
length: 1.0
stride: 0.12   # null takes every step at `length`
corrections: 4
corrected: 0.001
beta: null       # a weight for each objective, as in [-1,1], in place of `towards`
corrector: null  # null is Algorithm 1; any other strategy with +strategy@strategy.corrector=weighted
