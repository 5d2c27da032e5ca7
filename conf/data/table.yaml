kind: reviews
path: null   # with none, synthetic reviews
size: 20000  # of the synthetic table
nodes: null
edges: null
mask: null   # which column of a PyG graph's masks to use
columns:  # your name for each; null is the name on the left
  user_id: null
  product_id: null
  label: null
  rating: null
  date: null
  text: null
  review_id: null
  split: null
  weight: null
  label_date: null
  node_id: null
  score: null  # for a search, the score of a detector that exists
  flag: null
labels: null     # a second table of labels, by review_id or user_id
label_delay: 1.0  # days until a label with no label_date is known
features: null   # your own columns; for a graph, null is all of them
links: null      # columns whose shared values tie accounts together; null finds devices, addresses and cards by name
ignore: null     # columns to leave out
repeats: refuse  # or keep, for a review id that occurs twice
table: null
query: null
separator: null
encoding: utf-8
decimal: null
dates: null
header: null
spam: null
unknown: null
flagged: null
footer: 0
