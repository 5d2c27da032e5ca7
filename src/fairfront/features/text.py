"""What a review's text gives: its shape, its words, and keys that near-copies share. Any script, and no download.

A word is a run of letters and digits. In scripts written without spaces each character is a word, so that pairs of
words are character bigrams there. All is linear in the number of characters.
"""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np

from fairfront.tables import Text

FOLDS = 8
BANDS, _HASHES = 4, 4  # texts whose shingles overlap by J share a band with chance 1 - (1 - J^4)^4
SENTENCES = {
    "text length": "the text has {value:.0f} characters; most have about {usual:.0f}",
    "word length": "its words average {value:.1f} letters; in most texts, {usual:.1f}",
    "repeated words": "{value:.0%} of its words are repeats; in most texts, {usual:.0%}",
    "capitals": "{value:.0%} of its characters are capitals; in most texts, {usual:.0%}",
    "digits": "{value:.0%} of its characters are digits; in most texts, {usual:.0%}",
    "exclamation marks": "exclamation marks in the text: {value:.0f}; most have {usual:.0f}",
    "punctuation": "{value:.0%} of its characters are punctuation or symbols; in most texts, {usual:.0%}",
}

_WORDS = 1 << 16  # buckets for words, and as many again for pairs
_SHINGLE = 10  # letters; a shingle is the shortest run of words that has this many
_FEWEST_SHINGLES = 5  # honest reviewers write "great place, will come back" without copying anyone
_MOST_EXAMPLES, _EPOCHS, _PENALTY, _PAIR_WEIGHT = 200_000, 4, 12.0, 0.4
_INTERCEPT = 0.2  # the constant feature; a larger one makes the last examples jolt every score
_CHUNK = 4096  # texts
_SPACE, _LETTER, _CAPITAL, _DIGIT, _SYLLABLE, _UNSPACED, _SYMBOL, _MARK, _EXCLAMATION, _INVISIBLE = range(1, 11)
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.arange(1, 2 * BANDS * _HASHES, 2, dtype=np.uint64) ** np.uint64(13) * _ODD
# By code point: its lower case, shifted, with its kind. Filled as they are met, since all of Unicode takes a second.
_CHARACTERS = np.zeros(0x110000, np.uint32)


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
        return _scores(digest.words, digest.starts, fold.astype(np.int64), self.rarity, self.weights)


def digest(texts: Sequence[str] | np.ndarray) -> Digest:
    shape, signatures = np.zeros((len(SENTENCES), len(texts)), np.float32), np.zeros((len(texts), BANDS), np.uint64)
    words, starts = [np.empty(0, np.uint16)], np.zeros(len(texts) + 1, np.int64)
    for first in range(0, len(texts), _CHUNK):
        # Compatibility forms, such as bold or full-width letters, would hide a copy.
        chunk = [unicodedata.normalize("NFKC", text) for text in texts[first : first + _CHUNK]]
        points = np.frombuffer("".join(chunk).encode("utf-32-le", "surrogatepass"), np.uint32)
        characters = _CHARACTERS[points]
        if not characters.all():
            for point in np.flatnonzero(np.bincount(points[characters == 0])):
                _CHARACTERS[point] = _character(chr(point))
            characters = _CHARACTERS[points]
        rows = slice(first, first + len(chunk))
        found, shape[:, rows], signatures[rows], starts[1:][rows] = _read(characters, np.array([*map(len, chunk)]))
        words.append(found)
    return Digest(dict(zip(SENTENCES, shape, strict=True)), signatures, np.concatenate(words), starts.cumsum())


def folds_of(author: Text) -> np.ndarray:
    """Each row's fold, which depends on its author's id alone, and so is the same in every table."""
    return np.append(author.keys % np.uint64(FOLDS), np.uint64(0)).astype(np.int64)[author.codes]


def fit_words(digest: Digest, labels: np.ndarray, fold: np.ndarray) -> Words:
    """Learn from the rows whose label is not -1."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(labels >= 0))[:_MOST_EXAMPLES]
    rarity = (1 + np.log((1 + len(rows)) / (1 + _frequencies(digest.words, digest.starts, rows)))).astype(np.float32)
    rarity[_WORDS:] *= _PAIR_WEIGHT
    seen = fold[rows, None] != np.arange(FOLDS)
    spam = labels[rows, None] * seen
    targets = (spam - spam.sum(0) / seen.sum(0).clip(1)).astype(np.float32)
    return Words(rarity, _ridge(digest.words, digest.starts, rows, targets, seen, rarity, _PENALTY, _EPOCHS))


def _character(character: str) -> int:
    category, script = unicodedata.category(character), unicodedata.name(character, "").split("-")[0].split(" ")[0]
    if category == "Cf" or script == "VARIATION":
        kind = _INVISIBLE
    elif category[0] in "LM" and script in ("CJK", "HIRAGANA", "KATAKANA", "YI"):
        kind = _SYLLABLE
    elif category[0] in "LM" and script in ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"):
        kind = _UNSPACED
    elif category == "Lu":
        kind = _CAPITAL
    elif character == "!":
        kind = _EXCLAMATION
    else:
        kind = {"L": _LETTER, "M": _LETTER, "N": _DIGIT, "S": _SYMBOL, "P": _MARK}.get(category[0], _SPACE)
    return ord(character.casefold()[0]) << 4 | kind


@numba.njit(cache=True)
def _mixed(total: np.uint64, value: np.uint64) -> np.uint64:
    total = (total ^ np.uint64(value)) * _ODD
    return total ^ (total >> np.uint64(29))


@numba.njit(cache=True)
def _split(characters: np.ndarray, hashes: np.ndarray, sizes: np.ndarray, kinds: np.ndarray) -> int:
    """Fill in the hash and the letters of each word, and count each kind of character. Return the number of words."""
    count, inside = 0, False
    for character in characters:
        kind = character & 15
        kinds[kind] += 1
        if kind == _INVISIBLE:
            continue
        joins = _LETTER <= kind <= _DIGIT
        if joins and inside:
            hashes[count - 1] = _mixed(hashes[count - 1], character >> 4)
            sizes[count - 1] += 1
        elif _LETTER <= kind <= _SYMBOL:
            hashes[count], sizes[count] = _mixed(_ODD, character >> 4), 3 if kind == _SYLLABLE else 1
            count, inside = count + 1, joins
        else:
            inside = False
    return count


@numba.njit(cache=True)
def _sign(hashes: np.ndarray, sizes: np.ndarray, signature: np.ndarray) -> None:
    least, shingles = np.full(BANDS * _HASHES, ~np.uint64(0)), 0
    for first in range(len(hashes)):
        shingle, letters, at = _ODD, 0, first
        while letters < _SHINGLE and at < len(hashes):
            shingle, letters, at = _mixed(shingle, hashes[at]), letters + sizes[at], at + 1
        if letters >= _SHINGLE:
            shingles += 1
            for i in range(len(least)):
                least[i] = min(least[i], shingle * _MULTIPLIERS[i])
    if shingles >= _FEWEST_SHINGLES:
        for i in range(len(least)):
            signature[i // _HASHES] = _mixed(signature[i // _HASHES], least[i]) | np.uint64(1)


@numba.njit(cache=True)
def _read(characters: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The words of texts that lie end to end, and each text's shape, signature and number of words."""
    words, counts = np.empty(len(characters), np.uint16), np.zeros(len(lengths), np.int64)
    shape, signatures = np.zeros((7, len(lengths)), np.float32), np.zeros((len(lengths), BANDS), np.uint64)
    hashes, sizes, kinds = np.empty(lengths.max(), np.uint64), np.empty(lengths.max(), np.int64), np.zeros(16, np.int64)
    last_in, start, end = np.zeros(_WORDS, np.uint16), 0, 0
    for row in range(len(lengths)):
        kinds[:] = 0
        count = _split(characters[start : start + lengths[row]], hashes, sizes, kinds)
        _sign(hashes[:count], sizes[:count], signatures[row])
        repeats = 0
        for i in range(count):
            word = words[end + i] = hashes[i] >> np.uint64(48)
            repeats += last_in[word] == row + 1
            last_in[word] = row + 1
        whole, letters = max(lengths[row], 1), kinds[_LETTER : _SYMBOL + 1].sum()
        shape[0, row], shape[1, row], shape[2, row] = lengths[row], letters / max(count, 1), repeats / max(count, 1)
        shape[3, row], shape[4, row] = kinds[_CAPITAL] / whole, kinds[_DIGIT] / whole
        shape[5, row], shape[6, row] = kinds[_EXCLAMATION], kinds[_SYMBOL : _EXCLAMATION + 1].sum() / whole
        counts[row], start, end = count, start + lengths[row], end + count
    return words[:end].copy(), shape, signatures, counts


@numba.njit(cache=True)
def _terms(words: np.ndarray, met: np.ndarray) -> np.ndarray:
    """The distinct buckets of a text's words and pairs. `met` is scratch space, all False before and after."""
    terms, count = np.empty(2 * len(words), np.int64), 0
    for i in range(len(words)):
        pair = _mixed(np.uint64(words[i - 1]) << np.uint64(16), words[i]) >> np.uint64(48)
        for term in (np.int64(words[i]), _WORDS + np.int64(pair) if i else np.int64(words[i])):
            terms[count] = term
            count += not met[term]
            met[term] = True
    for i in range(count):
        met[terms[i]] = False
    return terms[:count]


@numba.njit(cache=True)
def _scale(terms: np.ndarray, rarity: np.ndarray) -> float:
    total = 1e-9
    for term in terms:
        total += rarity[term] ** 2
    return total**-0.5


@numba.njit(cache=True)
def _frequencies(words: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    counts, met = np.zeros(2 * _WORDS, np.int64), np.zeros(2 * _WORDS, np.bool_)
    for row in rows:
        for term in _terms(words[starts[row] : starts[row + 1]], met):
            counts[term] += 1
    return counts


@numba.njit(cache=True)
def _ridge(
    words: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    targets: np.ndarray,
    seen: np.ndarray,
    rarity: np.ndarray,
    penalty: float,
    epochs: int,
) -> np.ndarray:
    """Dual coordinate descent, for all folds at once, as their weights for a bucket share a cache line."""
    weights, dual = np.zeros((2 * _WORDS + 1, FOLDS), np.float32), np.zeros_like(targets)
    met, step = np.zeros(2 * _WORDS, np.bool_), np.empty(FOLDS, np.float32)
    for _ in range(epochs):
        for i, row in enumerate(rows):
            terms = _terms(words[starts[row] : starts[row + 1]], met)
            scale = np.float32(_scale(terms, rarity))
            for k in range(FOLDS):
                step[k] = targets[i, k] - penalty * dual[i, k] - _INTERCEPT * weights[-1, k]
            for term in terms:
                for k in range(FOLDS):
                    step[k] -= weights[term, k] * (rarity[term] * scale)
            for k in range(FOLDS):
                step[k] *= seen[i, k] / (1 + _INTERCEPT**2 + penalty)
                dual[i, k] += step[k]
                weights[-1, k] += _INTERCEPT * step[k]
            for term in terms:
                for k in range(FOLDS):
                    weights[term, k] += step[k] * (rarity[term] * scale)
    return weights


@numba.njit(cache=True)
def _scores(
    words: np.ndarray, starts: np.ndarray, fold: np.ndarray, rarity: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    scores, met = np.empty(len(fold), np.float32), np.zeros(2 * _WORDS, np.bool_)
    for row in range(len(fold)):
        terms, total = _terms(words[starts[row] : starts[row + 1]], met), 0.0
        for term in terms:
            total += weights[term, fold[row]] * rarity[term]
        scores[row] = total * _scale(terms, rarity) + _INTERCEPT * weights[-1, fold[row]]
    return scores
