# @package _global_
defaults:
  - /objective@objective.recall: recall
  - /objective@objective.ndcg: ndcg
  - /objective@objective.di: di
  - /objective@objective.efpr: efpr
  - /objective@objective.efnr: efnr
  - /objective@objective.xndcg: xndcg
  - /objective@objective.cross_entropy: cross_entropy
