defaults:
  - part/labelled
  - data: table
  - _self_

size: 2000         # rows to draw
budget: null       # the share to be flagged, near which the draw is denser; null takes the flags as given
threshold: null    # or flag the scores from this value on
spam_scores: null  # high or low; null is high, and asks if the scores run backwards
view: null         # how reviews are counted for groups: live if the table has dates, or hindsight
confidence: 0.95
overwrite: false
