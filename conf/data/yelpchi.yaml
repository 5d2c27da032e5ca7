# YelpChi's original nine-column files (Mukherjee et al.).
defaults: [table, _self_]
separator: whitespace
header: [date, review_id, user_id, product_id, label, count_1, count_2, count_3, rating]
dates: month_first
