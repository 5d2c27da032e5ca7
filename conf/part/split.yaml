# @package _global_
# Keys that `certify` shares with the commands that train.
split: reviewer  # or time; a split column in the table is obeyed
objectives: [recall, ndcg, di, efpr, efnr, xndcg]
layers: 2  # the depth K that the certificate assumes
