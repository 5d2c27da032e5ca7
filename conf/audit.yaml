defaults:
  - part/labelled
  - data: table
  - _self_

budget: null       # the share to flag; null audits the flags as given, or else flags as many rows as there is spam
threshold: null    # or flag the scores from this value on
spam_scores: null  # high or low; null is high, and asks if the scores run backwards
view: null         # how reviews are counted for groups: live if the table has dates, or hindsight
by: null           # week or month
model: null        # a detector, whose promise is checked; the status is 1 if it is broken
resamples: 1000
confidence: 0.95
overwrite: false
