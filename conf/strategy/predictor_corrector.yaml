defaults: [mgd, _self_]
_target_: fairfront.strategies.PredictorCorrector
anneal: false
towards: gaps  # or one objective
curvature: gauss_newton  # or hessian
krylov: cg               # or minres
iterations: 6
damping: 0.01
length: 0.5
stride: 0.08   # null takes every step at `length`
corrections: 6
corrected: 0.001
