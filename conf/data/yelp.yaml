# The metadata.gz of YelpChi, YelpNYC and YelpZip (Rayana and Akoglu).
defaults: [table, _self_]
separator: whitespace
header: [user_id, product_id, rating, label, date]
spam: "-1"
