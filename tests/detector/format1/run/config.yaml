groups:
  by: null
  column: null
  share: 0.3
  cut: null
  aware: null
seed: 0
out: run
split: reviewer
objectives:
- recall
- efpr
layers: 2
budget: null
surrogate: budget
smoothing: 0.0
warm_start: null
steps: 60
batch_size: 4096
generations: 10
resume: false
trainer:
  accelerator: auto
  capture: true
  log_every: 30
objective:
  recall:
    _target_: fairfront.objectives.Recall
  ndcg:
    _target_: fairfront.objectives.Pairwise
  di:
    _target_: fairfront.objectives.RateGap
    among: all
    surrogate: budget
    smoothing: 0.0
  efpr:
    _target_: fairfront.objectives.RateGap
    among: genuine
    surrogate: budget
    smoothing: 0.0
  efnr:
    _target_: fairfront.objectives.RateGap
    among: spam
    surrogate: budget
    smoothing: 0.0
  xndcg:
    _target_: fairfront.objectives.NdcgGap
    surrogate: budget
    smoothing: 0.0
data:
  kind: reviews
  path: null
  size: 20000
  nodes: null
  edges: null
  columns:
    user_id: null
    product_id: null
    label: null
    rating: null
    date: null
    review_id: null
    split: null
    node_id: null
    score: null
    flag: null
  features: null
  ignore: null
  repeats: refuse
  separator: null
  encoding: utf-8
  decimal: null
  dates: null
  header: null
  spam: null
  unknown: null
  footer: 0
logger:
  kinds: []
  project: fairfront
strategy:
  learning_rate: 0.1
  optimizer: adam
  anneal: true
  weight_decay: 0.0
  tolerance: 0.0
  _target_: fairfront.strategies.Constrained
  limit: 0.02
  limits: {}
  penalty: 10.0
  ascent: 0.2
method:
  _target_: fairfront.front.methods.Heads
  name: heads
  directions: 10
  levels:
  - 0.005
  - 0.01
  - 0.015
  - 0.02
  - 0.025
  - 0.03
  - 0.04
  - 0.05
  - 0.065
  - 0.08
  - 0.1
  - 0.125
  - 0.15
  - 0.2
  - 0.25
  joint_levels:
  - 0.01
  - 0.03
  - 0.06
model:
  _target_: fairfront.models.Mlp
  hidden:
  - 64
  - 32
  learning_rate: 0.03
  decay: 50000
  batch_size: 1024
