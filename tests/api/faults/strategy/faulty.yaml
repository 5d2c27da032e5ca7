defaults: [/part/strategy@_here_, _self_]
_target_: faulty.Faulty
fairness: 1.0
weights: {}
plan: null
