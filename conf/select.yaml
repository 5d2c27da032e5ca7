run: null
limits:
  di: null
  efpr: null
  efnr: null
  xndcg: null
  di_ratio: null
  recall: null
  precision: null
  group_recall: null
  recall_of: {}
maximize: recall
confidence: 0.95
id: null
budget: null
per_day: null
remove: null
out: null
