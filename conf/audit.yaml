defaults:
  - part/labelled
  - data: table
  - _self_

budget: null  # null audits the flags as given, or else flags as many rows as there is spam
resamples: 1000
confidence: 0.95
overwrite: false
