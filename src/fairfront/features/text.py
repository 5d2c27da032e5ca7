"""What a review's text gives: its shape, its words, and keys that near-copies share. Any script, and no download.

A word is a run of letters and digits. In scripts written without spaces each character is a word, so that pairs of
words are character bigrams there. All is linear in the number of characters.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from types import ModuleType

import numpy as np

from fairfront.features.characters import BANDS, FOLDS, WORDS, characters_of
from fairfront.tables import Text

SENTENCES = {
    "text length": "the text has {value:.0f} characters; most have about {usual:.0f}",
    "word length": "its words average {value:.1f} letters; in most texts, {usual:.1f}",
    "repeated words": "{value:.0%} of its words are repeats; in most texts, {usual:.0%}",
    "capitals": "{value:.0%} of its characters are capitals; in most texts, {usual:.0%}",
    "digits": "{value:.0%} of its characters are digits; in most texts, {usual:.0%}",
    "exclamation marks": "exclamation marks in the text: {value:.0f}; most have {usual:.0f}",
    "punctuation": "{value:.0%} of its characters are punctuation or symbols; in most texts, {usual:.0%}",
}
_MOST_EXAMPLES, _EPOCHS, _PENALTY, _PAIR_WEIGHT = 200_000, 4, 12.0, 0.4
_CHUNK = 4096  # texts


@dataclass(frozen=True)
class Digest:
    shape: dict[str, np.ndarray]  # (rows,) for each key of SENTENCES
    signatures: np.ndarray  # (rows, BANDS) MinHash bands; 0 for a text too short to be a copy
    words: np.ndarray  # the buckets of all rows' words, in order
    starts: np.ndarray  # (rows + 1,) into `words`


@dataclass(frozen=True)
class Words:
    """Ridge regressions on TF-IDF of words and pairs: one for each fold, fitted without that fold's rows."""

    rarity: np.ndarray  # (buckets,)
    weights: np.ndarray  # (buckets + 1, FOLDS); the last line is the intercept

    def scores(self, digest: Digest, fold: np.ndarray) -> np.ndarray:
        """How much likelier than usual each text's words make spam."""
        return _loops().scores(digest.words, digest.starts, fold.astype(np.int64), self.rarity, self.weights)


def digest(texts: Sequence[str] | np.ndarray) -> Digest:
    shape, signatures = np.zeros((len(SENTENCES), len(texts)), np.float32), np.zeros((len(texts), BANDS), np.uint64)
    words, starts = [np.empty(0, np.uint16)], np.zeros(len(texts) + 1, np.int64)
    for first in range(0, len(texts), _CHUNK):
        # Compatibility forms, such as bold or full-width letters, would hide a copy.
        chunk = [unicodedata.normalize("NFKC", text) for text in texts[first : first + _CHUNK]]
        characters, lengths = characters_of("".join(chunk)), np.array([*map(len, chunk)])
        rows = slice(first, first + len(chunk))
        found, shape[:, rows], signatures[rows], starts[1:][rows] = _loops().read(characters, lengths)
        words.append(found)
    return Digest(dict(zip(SENTENCES, shape, strict=True)), signatures, np.concatenate(words), starts.cumsum())


def folds_of(author: Text) -> np.ndarray:
    """Each row's fold, which depends on its author's id alone, and so is the same in every table."""
    return np.append(author.keys % np.uint64(FOLDS), np.uint64(0)).astype(np.int64)[author.codes]


def fit_words(digest: Digest, labels: np.ndarray, fold: np.ndarray) -> Words:
    """Learn from the rows whose label is not -1."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))[:_MOST_EXAMPLES]
    frequencies = _loops().frequencies(digest.words, digest.starts, rows)
    rarity = (1 + np.log((1 + len(rows)) / (1 + frequencies))).astype(np.float32)
    rarity[WORDS:] *= _PAIR_WEIGHT
    seen = fold[rows, None] != np.arange(FOLDS)
    spam = labels[rows, None] * seen
    targets = (spam - spam.sum(0) / seen.sum(0).clip(1)).astype(np.float32)
    return Words(rarity, _loops().ridge(digest.words, digest.starts, rows, targets, seen, rarity, _PENALTY, _EPOCHS))


def _loops() -> ModuleType:
    from fairfront.features import text_loops

    return text_loops
