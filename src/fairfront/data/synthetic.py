"""Synthetic reviews with Yelp's skew: most reviewers write once, and their reviews are far more often spam."""

import numpy as np

DAYS = 2500


def synthetic_reviews(size: int, seed: int = 0) -> dict[str, np.ndarray]:
    """A seeded table of exactly `size` reviews.

    Spammers write few reviews, in bursts, with extreme ratings, on targeted products. Honest newcomers look much the
    same, so the strongest detector flags them more often than regulars, and closing that gap costs recall. The traffic
    drifts: it grows, the campaigns move from product to product, and spammers turn from praise to attacks.
    """
    random = np.random.default_rng(seed)
    written = np.minimum(random.zipf(2.3, size), max(2, min(60, size // 10)))
    reviewers = int(np.searchsorted(np.cumsum(written), size)) + 1
    written = written[:reviewers]
    author = np.repeat(np.arange(reviewers), written)[:size]
    spammer = random.random(reviewers) < 0.26 * written**-0.7
    spam = spammer[author]

    products = max(3, size // 150)
    popularity = random.lognormal(0, 1, products)
    targeted = popularity**0.7 * random.lognormal(0, 0.6, products)
    honest_choice, spam_choice = (random.choice(products, size, p=p / p.sum()) for p in (popularity, targeted))
    product = np.where(spam, spam_choice, honest_choice)

    hurried = random.random(reviewers) < np.where(spammer, 0.45, 0.12)
    day = (DAYS * random.random(reviewers) ** 0.6)[author] + random.normal(0, np.where(hurried, 2, 300)[author])
    campaigns = max(4, size // 300)
    campaign = random.integers(campaigns, size=size)
    hired = spam & (written[author] == 1) & (random.random(size) < 0.45)
    product = np.where(hired, random.choice(products, campaigns, p=targeted / targeted.sum())[campaign], product)
    start = DAYS * ((np.arange(campaigns) + random.random(campaigns)) / campaigns) ** 0.6
    day = np.where(hired, start[campaign] + random.normal(0, 3, size), day)
    day = DAYS - np.abs(DAYS - np.abs(day))

    rating = np.rint(random.normal(3.8, 0.4, products)[product] + random.normal(0, 1, size)).clip(1, 5)
    extreme = random.random(size) < np.where(spam, 0.5, 0.15) / written[author]
    praise = random.random(size) < np.where(spam, 0.9 - 0.5 * day / DAYS, 0.7)
    rating = np.where(extreme, np.where(praise, 5, 1), rating)

    order = random.permutation(size)
    return {
        "user_id": random.permutation(reviewers)[author][order],
        "product_id": product[order],
        "rating": rating[order],
        "date": np.datetime64("2018-01-01") + day.astype(np.int64)[order],
        "label": spam[order].astype(np.int8),
    }
