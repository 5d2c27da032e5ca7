defaults: [/part/strategy@_here_, _self_]
_target_: fairfront.strategies.Weighted
fairness: 1.0  # the weight of every gap
weights: {}    # or of one objective, as in strategy.weights.efpr=3
