defaults:
  - data: table
  - _self_

model: null
history: null     # earlier reviews: a table, a store of serve, a saved .state file, or none
save_state: null  # a .state file to write, which holds the history and the input, for a later history=
explain: false
trust: null       # modules outside fairfront that the detector may import
out: null
overwrite: false
