# The Amazon review dumps of 2014 and 2018, with a label column that you add.
defaults: [table, _self_]
columns:
  user_id: reviewerID
  product_id: asin
  rating: overall
  date: unixReviewTime
