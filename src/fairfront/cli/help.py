"""The text of `--help`."""

_DATA = """\
  data.path=FILE          CSV, TSV, gzip, JSON Lines or Parquet, with user_id, product_id and label
  data.columns.ROLE=NAME  your name for user_id, product_id, label, rating, date, review_id or split
  data=PRESET             yelp, yelpchi, yelp_open, amazon, or graph (with data.nodes= and data.edges=)
  groups.column=NAME      groups from a column; by default, newcomers against regulars"""
_TRAINING = f"""\
{_DATA}
  data.features=[A,B]     your own numeric or categorical columns
  objectives=[...]        from recall, ndcg, di, efpr, efnr, xndcg (default: all)
  budget=SHARE            the share to flag (default: the training spam rate)
  model=NAME              default, paper, gcn, sage or gat
  split=time              train on the past and test on the future
  seed=0 out=FOLDER resume=true"""

COMMANDS = {
    "search": (
        "Find every efficient trade-off, with a certificate and a report",
        "data.path=reviews.csv out=run",
        f"{_TRAINING}\n  method=NAME             heads (default), stochastic, predictor_corrector, "
        "weighted or adversarial"
        "\n  experiment=NAME         rerun a paper's experiment: paper1, paper2, or one figure or table"
        "\n\nWith no data.path it runs on synthetic reviews (data.size=20000).",
    ),
    "select": (
        "Choose the best detector within limits, and export it",
        "run=run limits.efpr=0.05 out=detector",
        """\
  limits.GAP=0.05         a ceiling on di, efpr, efnr or xndcg; give as many as you like
  limits.FLOOR=0.3        a floor on recall, precision, group_recall or recall_of.GROUP
  limits.di_ratio=0.8     the four-fifths rule
  maximize=recall         or precision, ndcg, auroc, ap
  confidence=0.95         how sure it must be that the limits hold; null trusts the validation figures
  id=MODEL                export this model""",
    ),
    "score": (
        "Score reviews with an exported detector",
        "model=detector data.path=new.csv history=reviews.csv out=scores.csv",
        """\
  history=FILE            earlier reviews, which shape features and groups; history=none if there are none
  explain=true            add the features that weighed most for each flagged review
  data.nodes= data.edges= for a detector of a plain graph
  out=FILE                .csv, .tsv, .csv.gz, .jsonl or .parquet; overwrite=true replaces it""",
    ),
    "train": (
        "Train one model with one strategy; -m runs a Hydra grid",
        "data.path=reviews.csv strategy=mgd model=paper steps=40 batch_size=null out=one",
        f"{_TRAINING}\n  strategy=NAME           mgd (default), weighted, constrained, "
        "adversarial or predictor_corrector"
        "\n  steps=200 batch_size=4096 warm_start=STEPS strategy.tolerance=1e-6\n  -m seed=0,1,2           one run "
        "for each value",
    ),
    "sweep": (
        "Run Algorithm 2 as a Hydra multirun, on any launcher",
        "data.path=reviews.csv generations=3 hydra/launcher=joblib out=swept",
        f"{_TRAINING}\n  generations=10 steps=20 method.children=3 method.archive=20"
        "\n  hydra/launcher=NAME     basic (default), joblib, submitit_local or submitit_slurm",
    ),
    "certify": (
        "Say which fairness criteria can hold together, without training",
        "data.path=reviews.csv out=cert",
        f"{_DATA}\n  objectives=[...]        the criteria, from di, efpr, efnr, xndcg (default: "
        "all)\n  layers=2                the depth K",
    ),
    "audit": (
        "Measure any detector from a column of its scores or flags",
        "data.path=scored.csv data.columns.score=risk out=audited",
        """\
  data.path=FILE          a table with label, and score or flag; with user_id, intervals are by reviewer
  data.columns.ROLE=NAME  your name for score, flag, label or user_id
  groups.column=NAME      by default a column named group, else newcomers against regulars
  budget=SHARE            the share to flag (default: the flags, else the spam rate)
  resamples=1000 confidence=0.95""",
    ),
    "report": (
        "Draw one run, or compare several",
        "'run=[first,second]' out=compared",
        "  run=FOLDER              or a list of them\n  figures=[png,pdf]       formats of the static figures",
    ),
}

OVERVIEW = "\n".join(
    [
        "fairfront: every efficient trade-off between catching review spam and treating groups alike.\n",
        "usage: fairfront COMMAND [KEY=VALUE ...]\n",
        *(f"  {name:<9}{summary}" for name, (summary, _, _) in COMMANDS.items()),
        "\nStart with `fairfront search`, which runs on synthetic reviews. `fairfront COMMAND --help` lists the keys.",
    ]
)


def command_help(name: str) -> str:
    summary, example, keys = COMMANDS[name]
    return (
        f"{summary}.\n\nusage: fairfront {name} {example}\n\n{keys}\n\n"
        "--cfg job prints every key with its value. --config-dir DIR adds your own configs."
    )
