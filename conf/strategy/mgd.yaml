defaults: [/part/strategy@_here_, _self_]
_target_: fairfront.strategies.Mgd
tolerance: 1.0e-6
solver: cvxpylayers  # or scipy
normalize: true
met: 0.005
momentum: 0.7
armijo: null  # beta, such as 0.1, for a line search that starts at learning_rate
