# The Amazon review dump of 2023, with a label column that you add.
defaults: [table, _self_]
columns:
  product_id: parent_asin
  date: timestamp
