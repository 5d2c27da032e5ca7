"""Every live feature, in the order in which they are computed. Ratings run from 0 to 4, as `stars`.

Only what the author did has a sentence, since a reason must not blame them for other people's reviews.
A stored detector depends on these definitions: a change needs a new format.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from fairfront.features import ledger
from fairfront.features.declared import EVER, Aggregate, Derived, Stage, Values

Step = Stage | Derived
AUTHOR, PRODUCT, EVERYONE = "author", "product", "everyone"
WRITTEN, RECEIVED = "author: earlier reviews", "product: earlier reviews"


def activity() -> Iterator[Step]:
    """When the author wrote. It needs no other value, and so comes first."""
    waits = (
        (0, "days since the first review", "The author's first review was {value:days} before this one"),
        (1, "days since the last review", "The author's last review was {value:days} before this one"),
        (3, "days since the third last review", "With this one, the author wrote 4 reviews in {value:days}"),
    )
    yield Stage(
        AUTHOR,
        [
            Aggregate(WRITTEN, "sum", says="The author had written {value:reviews} before; {usual:count} is usual."),
            *(Aggregate(f"author: reviews in about {days} days", "sum", window=days) for days in (14, 180)),
            *(
                Aggregate(f"author: {name}", "wait", back=back, says=says + "; {usual:days} is usual.")
                for back, name, says in waits
            ),
        ],
        AUTHOR,
    )
    yield Derived(
        "first review",
        lambda v: v[WRITTEN] == 0,
        says="{value:if}This is the author's first review; that is so for {mean:share} of reviews.",
    )
    yield Derived("regular", lambda v: v[WRITTEN] > 1, None)


def behaviour(given: Sequence[str]) -> Iterator[Step]:
    """The review, its product and its author's habits. `given` values are averaged over each entity too."""
    usually = "; the average is {mean:rating}."
    yield Derived("rating", lambda v: v["stars"], says="The rating is {value:rating}" + usually)
    for name, test, words in (
        ("top rating", lambda v: v["stars"] >= 3.9, "the highest possible"),
        ("bottom rating", lambda v: v["stars"] <= 0.1, "the lowest possible"),
    ):
        yield Derived(name, test, says=f"{{value:if}}The rating is {words}; that is so for {{mean:share}} of reviews.")
    yield Derived("low rating", lambda v: v["stars"] < 1.5)
    yield Derived("written at a weekend", lambda v: (v["day"] + 3) % 7 >= 5)
    yield Derived("square", lambda v: (v["stars"] - 3) ** 2, None)
    yield Stage(PRODUCT, [*_of_product(), *_means(PRODUCT, given)], PRODUCT)
    yield Derived("rating above the product's", lambda v: v["stars"] - v["product: rating"])
    yield Derived("rating's distance from the product's", lambda v: np.abs(v["rating above the product's"]))
    yield Derived("newcomers' push", lambda v: v["product: newcomers' rating"] - v["product: regulars' rating"])
    yield Derived("agreement with the newcomers' push", lambda v: v["newcomers' push"] * np.sign(v["stars"] - 2))
    yield Stage(AUTHOR, [*_of_author(), *_means(AUTHOR, given)], AUTHOR)


def _of_product() -> Iterator[Aggregate]:
    yield Aggregate(RECEIVED, "sum")
    yield Aggregate("product: days since the first review", "wait", back=0)
    yield Aggregate("product: days since the last review", "wait")
    yield Aggregate("product: days since the fifth last review", "wait", back=5)
    yield Aggregate("product: rating", "mean", "stars", prior=3)
    yield Aggregate("product: spread of ratings", "mean", "square", prior=1)
    yield Aggregate("product: top ratings", "mean", "top rating", prior=0.35)
    yield Aggregate("product: bottom ratings", "mean", "bottom rating", prior=0.07)
    yield Aggregate("product: newcomers' rating", "mean", "stars", among="first review", prior=3, doubt=3)
    yield Aggregate("product: regulars' rating", "mean", "stars", among="regular", prior=3, doubt=3)
    yield Aggregate("product: newcomers' top ratings", "mean", "top rating", among="first review", prior=0.45, doubt=3)
    for window in (3, 30, 365, EVER):
        within = "" if window == EVER else f" in about {window} days"
        yield Aggregate(f"product: first reviews{within}", "mean", "first review", window, prior=0.4)
        yield Aggregate(f"product: its authors' reviews{within}", "mean", WRITTEN, window, prior=0.8)
        if within:
            yield Aggregate(f"product: reviews{within}", "sum", window=window)
            yield Aggregate(f"product: rating{within}", "mean", "stars", window, prior=3)


def _of_author() -> Iterator[Aggregate]:
    earlier, usual = "of the author's earlier reviews", "; {usual:share} is usual."
    yield Aggregate(
        "author: rating",
        "mean",
        "stars",
        prior=3,
        says=f"The average rating {earlier} is {{value:rating}}; {{usual:rating}} is usual.",
    )
    for name, prior, word in (("top rating", 0.35, "highest"), ("bottom rating", 0.07, "lowest")):
        says = f"{{value:share}} {earlier} gave the {word} rating{usual}"
        yield Aggregate(f"author: {name}s", "mean", name, prior=prior, says=says)
    yield Aggregate(
        "author: distance from products' ratings", "mean", "rating's distance from the product's", prior=0.8
    )
    yield Aggregate("author: size of the products reviewed", "mean", RECEIVED, prior=5)
    yield Aggregate("author: first reviews on the products reviewed", "mean", "product: first reviews", prior=0.4)
    yield Aggregate("author: rating of the products reviewed", "mean", "product: rating", prior=3)
    yield Aggregate("author: activity of fellow reviewers", "mean", "product: its authors' reviews", prior=0.8)
    yield Aggregate("author: share written on the first day", "mean", "first review", doubt=0.01)
    for name in (ledger.NAMES[0], ledger.NAMES[-1]):
        yield Aggregate(f"author: average of {name}", "mean", name)


def _means(entity: str, values: Sequence[str]) -> Iterator[Aggregate]:
    return (Aggregate(f"{entity}: average of {name}", "mean", name) for name in values)


def is_crowd(sharing: np.ndarray, accounts: np.ndarray) -> np.ndarray:
    """A value that this many of all accounts share, such as an office's address, ties nobody together."""
    return sharing > np.maximum(50, 0.02 * accounts)


def links(columns: Sequence[str]) -> Iterator[Step]:
    """The accounts behind each shared value, such as a device. The entity `link X` is a value of column X."""
    if columns:
        yield Stage(EVERYONE, [Aggregate("accounts", "sum", "first review")], None)
    for column in columns:
        yield from _link(column)


def _link(column: str) -> Iterator[Step]:
    link = f"link {column}"
    before, joins, others, rare = (f"{link}: {name}" for name in ("own reviews", "joins", "other accounts", "is rare"))
    shared = [
        Aggregate(f"all of {link}: accounts", "sum", joins),
        Aggregate(f"all of {link}: new accounts in about 30 days", "sum", joins, 30),
        Aggregate(f"all of {link}: reviews", "sum"),
        Aggregate(f"all of {link}: days since the last review", "wait"),
        Aggregate(f"all of {link}: top ratings", "mean", "top rating", prior=0.35),
    ]
    same = Aggregate(f"all of {link}: reviews of this product", "sum")

    def count(v: Values) -> np.ndarray:
        return (np.expm1(v[shared[0].name]) - (v[before] > 0)).round().clip(0)

    yield Stage(f"{link} and {AUTHOR}", [Aggregate(before, "sum")], link)
    yield Derived(joins, lambda v: v[before] == 0, None)
    yield Stage(link, shared, None)
    yield Stage(f"{link} and {PRODUCT}", [same], None)
    yield Derived(rare, lambda v: ~is_crowd(count(v), np.expm1(v["accounts"])), link)
    quoted = column.replace("{", "{{").replace("}", "}}")
    says = f"{{value:if}}{{value:accounts}} had used the same {quoted} before; {{usual:others}} is usual."
    yield Derived(others, lambda v: np.log1p(count(v)) * v[rare], link, says)
    for name in (aggregate.name for aggregate in (*shared[1:], same)):
        yield Derived(name.removeprefix("all of "), lambda v, name=name: v[name] * v[rare], link)  # type: ignore[misc]


def copies(bands: int) -> Iterator[Step]:
    """Earlier texts that are nearly the same. The entity `text N` is one band of a text's signature."""
    names = [f"texts that share band {band}" for band in range(bands)]
    yield from (Stage(f"text {band}", [Aggregate(name, "sum")], None) for band, name in enumerate(names))
    if names:
        yield Derived(
            "near-copies of the text",
            lambda v: np.max([v[name] for name in names], 0),
            says="{value:if}The text closely resembles {value:texts}; most texts resemble none.",
        )
