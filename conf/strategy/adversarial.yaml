defaults: [/part/strategy@_here_, _self_]
_target_: fairfront.strategies.Adversarial
learning_rate: 0.01
covariance: 3.0
adversary: 0.1
