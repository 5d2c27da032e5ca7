# The Yelp Open Dataset's review file, with a label column that you add.
defaults: [table, _self_]
columns:
  product_id: business_id
  rating: stars
