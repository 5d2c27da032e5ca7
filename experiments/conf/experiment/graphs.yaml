# @package _global_
# The usual table of work on fair GNNs. data.path is the folder that holds german/, bail/ and nba/.
experiment:
  _target_: experiments.graphs.run
  graphs: [german, bail, nba]
  seeds: [0, 1, 2, 3, 4]
  protocol:  # keys of `fairfront search`, as under each source and contender
    objectives: [cross_entropy, di, efnr]
    threshold: 0.5
    groups.aware: true  # the field's loaders keep the group among the features
    logger: none
  sources:  # 100 labelled nodes train, a quarter validate, a quarter test, and the rest are unused
    german:
      nodes: german.csv
      edges: german_edges.txt.gz
      keys:
        split_shares: [0.1, 0.25, 0.25]
        groups.column: Gender
        data.columns.label: GoodCustomer
        data.spam: "1"
        data.ignore: [OtherLoansAtStore, PurposeOfLoan]
    bail:
      nodes: bail.csv
      edges: bail_edges.txt.gz
      keys:
        split_shares: [0.0053, 0.25, 0.25]
        groups.column: WHITE
        data.columns.label: RECID
    nba:
      nodes: nba.csv
      edges: nba_relationship.txt
      keys:
        split_shares: [0.32, 0.25, 0.25]
        groups.column: country
        data.columns.label: SALARY
        data.columns.node_id: user_id
        data.unknown: "-1"
  contenders:
    GCN:
      keys: {model: gcn, method: stochastic, generations: 0}  # the warm start alone
      fairness: 0
    FairGNN:
      keys: {model: gcn, method: adversarial, method.covariances: [1, 3, 10], method.adversaries: [0.01, 0.3], steps: 60}
      fairness: 1
    default:
      keys: {}
      fairness: 1
