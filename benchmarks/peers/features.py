"""The behaviour features that a practitioner would write with pandas."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Features(NamedTuple):
    review: np.ndarray
    reviewer: np.ndarray
    product: np.ndarray
    author_of: np.ndarray
    product_of: np.ndarray
    newcomer: np.ndarray


def behaviour(table: pd.DataFrame) -> Features:
    """Twelve features of each review, and ten of each reviewer and product, all standardised."""
    author, product = pd.factorize(table.user_id)[0], pd.factorize(table.product_id)[0]
    when = pd.to_datetime(table.date)
    rating, day = table.rating, (when - when.min()).dt.days

    def crowd(*keys: object) -> pd.Series:
        return day.groupby(list(keys)).transform("size")

    off = rating - rating.groupby(product).transform("mean")
    own = pd.DataFrame(
        {
            "rating": rating,
            "day": day,
            "extreme": (rating == 1) | (rating == 5),
            "off": off,
            "far": off.abs(),
            "alone": crowd(author) == 1,
            "author_burst": np.log(crowd(author, day)),
            "daily_burst": np.log(crowd(product, day)),
            "weekly_burst": np.log(crowd(product, day // 7)),
            "place": day.groupby(product).rank(pct=True),
            "since_launch": np.log1p(day - day.groupby(product).transform("min")),
            "since_joining": np.log1p(day - day.groupby(author).transform("min")),
        }
    )
    marked = own.assign(praise=rating > 3, blame=rating < 3)

    def profile(key: np.ndarray) -> pd.DataFrame:
        rows = marked.groupby(key)
        summary = rows[["praise", "blame", "far", "extreme", "alone"]].mean()
        summary["volume"], summary["peak"] = np.log(rows.size()), rows.author_burst.max()
        summary["variety"], summary["latest"] = rows.rating.std().fillna(0), rows.day.max()
        summary["lifetime"] = np.log1p(summary.latest - rows.day.min())
        return summary

    written = np.bincount(author)
    cuts = np.unique(written)
    cut = cuts[np.argmin([abs((written > c).mean() - 0.3) for c in cuts])]
    matrices = (frame.to_numpy(np.float32) for frame in (own, profile(author), profile(product)))
    scaled = [np.ascontiguousarray((m - m.mean(0)) / (m.std(0) + 1e-6)) for m in matrices]
    return Features(*scaled, author, product, written[author] <= cut)
