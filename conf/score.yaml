defaults:
  - data: table
  - _self_

model: null
history: null  # a table of earlier reviews, or none
explain: false
trust: null    # modules outside fairfront that the detector may import
out: null
overwrite: false
