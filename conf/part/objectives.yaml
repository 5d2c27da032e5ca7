# @package _global_
# Every built-in objective is logged, whether or not `objectives` names it.
defaults:
  - /objective@objective.recall: recall
  - /objective@objective.ndcg: ndcg
  - /objective@objective.di: di
  - /objective@objective.efpr: efpr
  - /objective@objective.efnr: efnr
  - /objective@objective.xndcg: xndcg
