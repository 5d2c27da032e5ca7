"""Named behaviour features of reviews, reviewers and products. Those that need a rating or a date do without one."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fairfront.features.segments import Segments, Timeline

Features = Iterator[tuple[str, np.ndarray]]


@dataclass(frozen=True)
class Behaviour:
    reviewers: Segments
    products: Segments
    stars: np.ndarray | None  # the rating, rescaled to run from 0 to 4
    day: np.ndarray | None

    @cached_property
    def sole(self) -> np.ndarray:
        return (self.reviewers.sizes == 1)[self.reviewers.codes]

    @cached_property
    def visits(self) -> np.ndarray:
        """For each review, the days on which its author wrote; without dates, the author's reviews."""
        return (self.reviewers if self.day is None else self._reviewer_days.owners).sizes[self.reviewers.codes]

    def prepare(self) -> None:
        """Compute what the families of features share, so that they can then run in separate threads."""
        with ThreadPoolExecutor(1) as pool:
            if self.day is not None:
                pool.submit(getattr, self, "_product_days")
            _ = self.sole, self.visits, self.stars is None or self._push

    def of_reviews(self) -> Features:
        yield "author's only review", self.sole
        if self.stars is not None:
            yield "rating", self.stars
            yield "extreme rating", np.abs(self.stars - 2) >= 2
            yield "rating above the product's mean", self._deviation
            yield "rating's distance from the product's mean", np.abs(self._deviation)
        if self.day is None:
            return
        author, product = self._reviewer_days, self._product_days
        yield "date", self.day
        yield "written at a weekend", (self.day + 3) % 7 >= 5
        yield "author's reviews that day", np.log(author.days.sizes)[author.of_row]
        yield "author's tenure", np.log1p(author.day - author.first[author.owner])[author.of_row]
        yield "days since the author last wrote", np.log1p(author.waits)[author.of_row]
        yield (
            "lateness among the product's reviews",
            (product.earlier() / self.products.sizes[product.owner])[product.of_row],
        )
        yield (
            "days since the product's first review",
            np.log1p(product.day - product.first[product.owner])[product.of_row],
        )
        yield "days to the product's last review", np.log1p(product.last[product.owner] - product.day)[product.of_row]
        usual = self.products.mean(self.sole)[self.products.codes]
        daily = [product.days.sizes, product.days.sum(self.sole)]
        daily += [] if self.stars is None else [product.days.sum(self._deviation)]
        for reach in (3, 30):
            count, sole, *deviation = (total[product.of_row] for total in product.around(reach, *daily))
            yield f"product's reviews within {reach} days", np.log(count)
            yield f"one-time authors on the product within {reach} days", (sole - self.sole + usual) / count
            if deviation:
                yield f"shift in the product's ratings within {reach} days", (deviation[0] - self._deviation) / count

    def of_reviewers(self) -> Features:
        yield from self._summary(self.reviewers, None if self.day is None else self._reviewer_days)
        yield "size of the products reviewed", self.reviewers.mean(np.log(self.products.sizes)[self.products.codes])
        yield (
            "one-time authors on the products reviewed",
            self.reviewers.mean(self.products.mean(self.sole)[self.products.codes]),
        )
        if self.stars is not None:
            yield (
                "agreement with one-time authors",
                self.reviewers.mean(self._push[self.products.codes] * np.sign(self.stars - 2)),
            )

    def of_products(self) -> Features:
        yield from self._summary(self.products, None if self.day is None else self._product_days)
        yield "share of one-time authors", self.products.mean(self.sole)
        yield "activity of its reviewers", self.products.mean(np.log(self.visits))
        if self.stars is not None:
            yield "one-time authors' rating above the others'", self._push

    def of_habits(self) -> Features:
        """More about each reviewer, for a model that passes no messages and so cannot work it out."""
        authors, products, at = self.reviewers, self.products, self.products.codes
        yield "size of the smallest product reviewed", -authors.greatest(-np.log(products.sizes)[at])
        yield "activity of fellow reviewers", authors.mean(products.mean(np.log(self.visits))[at])
        if self.stars is not None:
            yield "highest rating", authors.greatest(self.stars)
            yield "lowest rating", -authors.greatest(-self.stars)
            yield "share of top ratings", authors.mean(self.stars == 4)
            yield "share of bottom ratings", authors.mean(self.stars == 0)
            yield "rating of the products reviewed", authors.mean(products.mean(self.stars)[at])
            yield "controversy of the products reviewed", authors.mean(products.spread(self.stars)[at])
            distance = np.abs(self._deviation)
            yield "record of unusual ratings", authors.sum(distance - distance.mean()) / np.sqrt(authors.sizes)
        if self.day is not None:
            days = self._reviewer_days
            today = np.quantile(self.day, 0.999, method="higher")  # one mistyped year must not age every reviewer
            span, silence = days.last - days.first, (today - days.last).clip(0)
            yield "wrote on one day only", span == 0
            yield "wrote within one month only", span < 30
            yield "length of career", np.sqrt(span)
            yield "days since the last review", np.log1p(silence)
            yield "share of the time since joining spent active", span / (span + silence + 30)
            yield "returns within three days", np.log1p(days.owners.sum((days.waits > 0) & (days.waits <= 3)))

    def _summary(self, owners: Segments, days: Timeline | None) -> Features:
        yield "number of reviews", np.log(owners.sizes)
        if self.stars is not None:
            yield "share of high ratings", owners.mean(self.stars > 2)
            yield "share of low ratings", owners.mean(self.stars < 2)
            yield "spread of ratings", owners.spread(self.stars)
            yield "entropy of ratings", owners.entropy(self.stars.round().astype(np.intp))
        if days is not None:
            yield "most reviews in a day", np.log(days.busiest())
            yield "active days", np.log(days.owners.sizes)
            yield "days from first to last review", np.log1p(days.last - days.first)
            yield "first date", days.first
            yield "last date", days.last
            yield "entropy of waits between reviews", days.owners.entropy(np.log2(days.waits + 1).astype(np.intp))
            yield "returns after a month away", np.log1p(days.owners.sum(days.waits > 30))

    @cached_property
    def _deviation(self) -> np.ndarray:
        assert self.stars is not None
        return self.stars - self.products.mean(self.stars)[self.products.codes]

    @cached_property
    def _push(self) -> np.ndarray:
        """How far one-time authors rate each product above returning ones, shrunk where either are few."""
        once, again = (
            self.products.sum(self._deviation * m) / (self.products.sum(m) + 3)
            for m in (self.visits == 1, self.visits > 2)
        )
        return once - again

    @cached_property
    def _reviewer_days(self) -> Timeline:
        assert self.day is not None
        return Timeline(self.reviewers, self.day)

    @cached_property
    def _product_days(self) -> Timeline:
        assert self.day is not None
        return Timeline(self.products, self.day)
