defaults: [/part/strategy@_here_, _self_]
_target_: fairfront.strategies.Constrained
limit: 0.02  # on every gap
limits: {}   # or on one, as in strategy.limits.efpr=0.05
penalty: 10.0
ascent: 0.2
