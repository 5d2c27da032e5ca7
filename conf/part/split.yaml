# @package _global_
# Keys that `certify` shares with the commands that train.
view: null          # live or hindsight; null is live if the table has dates
split: null         # time or reviewer; null is time in the live view. A split column in the table is obeyed
split_seed: null    # null follows `seed`
split_shares: null  # [train, validation, test], which may leave rows unused
objectives: null    # null is recall, ndcg, di, efpr, efnr and xndcg, and each factor's gaps if there are several
layers: 2           # the depth K that the certificate assumes
