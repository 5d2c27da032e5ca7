# @package _global_
# Burkholder et al. The paper gives no steps, learning rate or weights for the adversary.
defaults: [/part/printed, _self_]
objectives: [ndcg, di, efnr, efpr, xndcg]
generations: 20  # Figure 6
steps: 20        # for each child
strategy:
  optimizer: sgd  # the plain step of Algorithm 1
  learning_rate: 0.3
experiment:
  _target_: experiments.paper1.run
  results: [table1, figure4, figure5, figure6, table2]
  curve_steps: 200  # Figures 4 and 5
  track_every: 10
  table_generations: 10
  lambdas: [0.1, 1, 10]
  # The adversary's grid, from which validation rows choose.
  covariance: [0.3, 1, 3]
  adversary: [0.001, 0.01, 0.1]
  learning_rates: [0.003, 0.01]
