defaults: [/part/strategy@_here_, _self_]
_target_: fairfront.strategies.Aggregated
aggregator:  # with any of its arguments, as in strategy.aggregator.c=0.5 for CAGrad
  _target_: torchjd.aggregation.UPGrad
normalize: false
