kind: reviews
path: null   # with none, synthetic reviews
size: 20000  # of the synthetic table
nodes: null
edges: null
columns:  # your name for each; null is the name on the left
  user_id: null
  product_id: null
  label: null
  rating: null
  date: null
  review_id: null
  split: null
  node_id: null
  score: null
  flag: null
features: null   # your own columns; for a graph, null is all of them
ignore: null     # columns to leave out
repeats: refuse  # or keep, for a review id that occurs twice
separator: null
encoding: utf-8
decimal: null
dates: null
header: null
spam: null
unknown: null
footer: 0
