"""The text of `--help`."""

_DATA = """\
  data.path=SOURCE        a table with user_id and label: a file, a folder,
                          a glob, or a SQLite or PostgreSQL source
  data.columns.ROLE=NAME  your name for user_id, product_id, label, rating, date,
                          review_id, text, weight, label_date or split
  data.labels=SOURCE      labels in a second table, by review_id or user_id
  data=PRESET             yelp, yelpchi, yelp_open, amazon, amazon_2023, or
                          graph (with data.nodes= and data.edges=)
  groups.column=NAME      groups from a column (default: newcomers and regulars)
  view=hindsight          for an archive; by default a review sees only the past"""
_TRAINING = f"""\
{_DATA}
  data.features=[A,B]     your own numeric or categorical columns
  data.links=[A,B]        columns that tie accounts together, such as a device
  objectives=[...]        from recall, ndcg, cross_entropy, di, efpr, efnr, xndcg
  budget=SHARE            the share to flag (default: the spam rate)
  model=NAME              default, paper, gcn, sage, gat, or module for your own
  seed=0 out=FOLDER resume=true
  -m seed=0,1,2           one run for each value, or with any Hydra sweeper"""
_LIMITS = """\
  limits.GAP=0.05         a ceiling on di, efpr, efnr or xndcg; give any number
  limits.FLOOR=0.3        a floor on recall, precision, group_recall,
                          recall_of.GROUP or di_ratio (0.8 is four fifths)
  maximize=recall         or precision, ndcg, auroc, ap
  confidence=0.95         how sure it must be that the limits hold; null trusts
                          the validation figures"""

COMMANDS = {
    "search": (
        "Find every efficient trade-off, with a certificate and a report",
        "data.path=reviews.csv out=run",
        f"""{_TRAINING}
  method=NAME             heads (default), stochastic, predictor_corrector,
                          weighted or adversarial
  data.columns.score=NAME make a model that exists fair, from its scores
  experiment=NAME         in a checkout, rerun paper1, paper2, or one figure

With no data.path it runs on synthetic reviews (data.size=20000).""",
    ),
    "select": (
        "Choose the best detector within limits, and export it",
        "run=run limits.efpr=0.05 out=detector",
        f"""{_LIMITS}
  budget=SHARE            flag another share of reviews; or per_day=COUNT
  remove=SHARE            a stricter share to remove; the rest go to a moderator
  id=MODEL                export this model""",
    ),
    "backtest": (
        "Replay the past, and set each promise beside what was measured",
        "data.path=reviews.csv limits.efpr=0.05 out=past",
        f"""\
  periods=5               stretches of time, with equal numbers of reviews
  start=0.5               the share of reviews that come before the first period
{_LIMITS}

It takes the keys of `fairfront search` too. The table needs dates.""",
    ),
    "score": (
        "Score reviews with an exported detector",
        "model=detector data.path=new.csv history=old.csv out=scores.csv",
        """\
  history=SOURCE          the earlier reviews, or a saved state, or none
  save_state=FILE         save the state, to be the next history
  explain=true            add the reasons for each flag
  trust=MODULE            let the detector import your model's code
  data.nodes= data.edges= for a detector of a plain graph
  out=FILE                its name sets the format; overwrite=true replaces it""",
    ),
    "serve": (
        "Score each review as it arrives, over HTTP",
        "model=detector history=reviews.csv store=reviews.db port=8000",
        """\
  store=FILE              a SQLite file, or a PostgreSQL URL
  history=SOURCE          the earlier reviews, for a new store; or none
  host=127.0.0.1          any other address needs a token in FAIRFRONT_TOKEN""",
    ),
    "audit": (
        "Measure any detector from a column of its scores or flags",
        "data.path=scored.csv data.columns.score=risk out=audited",
        """\
  data.path=SOURCE        a table with score or flag, and label where it is known
  data.columns.ROLE=NAME  your name for score, flag, label, date or user_id
  data.labels=SOURCE      labels in a second table
  groups.column=NAME      by default a column named group, else by activity
  budget=SHARE            the share to flag; or threshold=SCORE
  by=week                 or month: measure each one as well
  model=FOLDER            check this detector's promise; status 1 if it is broken
  resamples=1000 confidence=0.95""",
    ),
    "sample": (
        "Draw the reviews to label, so that their labels speak for all",
        "data.path=scored.csv size=2000 out=to_label.csv",
        """\
  data.path=SOURCE        what `fairfront score` wrote
  size=ROWS               how many to draw; each gets a weight and an empty label
  seed=0 overwrite=true""",
    ),
    "train": (
        "Train one model with one strategy",
        "data.path=reviews.csv strategy=mgd model=paper out=one",
        f"""{_TRAINING}
  strategy=NAME           mgd (default), weighted, constrained, adversarial,
                          predictor_corrector or torchjd
  trainer.KEY=VALUE       any argument of Lightning's Trainer
  steps=200 batch_size=4096 warm_start=STEPS strategy.tolerance=1e-6""",
    ),
    "sweep": (
        "Run Algorithm 2 as Hydra jobs, on any launcher",
        "data.path=reviews.csv hydra/launcher=joblib out=swept",
        f"""{_TRAINING}
  hydra/launcher=NAME     basic (default), joblib, submitit_local, submitit_slurm
  generations=10 steps=20 method.children=3 method.archive=20""",
    ),
    "certify": (
        "Say which fairness criteria can hold together, without training",
        "data.path=reviews.csv out=cert",
        f"""{_DATA}
  objectives=[...]        the criteria, from di, efpr, efnr, xndcg
  layers=2                the depth K""",
    ),
    "report": (
        "Draw one run, or compare several",
        "'run=[first,second]' out=compared",
        """\
  run=FOLDER              a run, a list of them, or the folder of a grid
  figures=[png,pdf]       formats of the static figures""",
    ),
}

OVERVIEW = "\n".join(
    [
        "fairfront: every efficient trade-off between catching review spam and\ntreating groups alike.\n",
        "usage: fairfront COMMAND [KEY=VALUE ...]\n",
        *(f"  {name:<10}{summary}" for name, (summary, _, _) in COMMANDS.items()),
        "\nStart with `fairfront search`, which runs on synthetic reviews.",
        "`fairfront COMMAND --help` lists the keys.",
    ]
)


def command_help(name: str) -> str:
    summary, example, keys = COMMANDS[name]
    return (
        f"{summary}.\n\nusage: fairfront {name} {example}\n\n{keys}\n\n"
        "--cfg job prints every key with its value. --config-dir DIR adds your own\n"
        "configs, and --hydra-help lists Hydra's other flags."
    )
