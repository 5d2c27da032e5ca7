"""The compiled loops behind `text`, which imports them only when there is text, as Numba takes long to import."""

import numba
import numpy as np

from fairfront.features.characters import (
    BANDS,
    CAPITAL,
    DIGIT,
    EXCLAMATION,
    FOLDS,
    HASHES,
    INVISIBLE,
    LETTER,
    SYLLABLE,
    SYMBOL,
    WORDS,
)

_SHINGLE = 10  # letters; a shingle is the shortest run of words that has this many
_FEWEST_SHINGLES = 5  # honest reviewers write "great place, will come back" without copying anyone
_INTERCEPT = 0.2  # the constant feature; a larger one makes the last examples jolt every score
_ODD = np.uint64(0x9E3779B97F4A7C15)
_MULTIPLIERS = np.arange(1, 2 * BANDS * HASHES, 2, dtype=np.uint64) ** np.uint64(13) * _ODD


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
        if kind == INVISIBLE:
            continue
        joins = LETTER <= kind <= DIGIT
        if joins and inside:
            hashes[count - 1] = _mixed(hashes[count - 1], character >> 4)
            sizes[count - 1] += 1
        elif LETTER <= kind <= SYMBOL:
            hashes[count], sizes[count] = _mixed(_ODD, character >> 4), 3 if kind == SYLLABLE else 1
            count, inside = count + 1, joins
        else:
            inside = False
    return count


@numba.njit(cache=True)
def _sign(hashes: np.ndarray, sizes: np.ndarray, signature: np.ndarray) -> None:
    least, shingles = np.full(BANDS * HASHES, ~np.uint64(0)), 0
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
            signature[i // HASHES] = _mixed(signature[i // HASHES], least[i]) | np.uint64(1)


@numba.njit(cache=True)
def read(characters: np.ndarray, lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The words of texts that lie end to end, and each text's shape, signature and number of words."""
    words, counts = np.empty(len(characters), np.uint16), np.zeros(len(lengths), np.int64)
    shape, signatures = np.zeros((7, len(lengths)), np.float32), np.zeros((len(lengths), BANDS), np.uint64)
    hashes, sizes, kinds = np.empty(lengths.max(), np.uint64), np.empty(lengths.max(), np.int64), np.zeros(16, np.int64)
    last_in, start, end = np.zeros(WORDS, np.uint16), 0, 0
    for row in range(len(lengths)):
        kinds[:] = 0
        count = _split(characters[start : start + lengths[row]], hashes, sizes, kinds)
        _sign(hashes[:count], sizes[:count], signatures[row])
        repeats = 0
        for i in range(count):
            word = words[end + i] = hashes[i] >> np.uint64(48)
            repeats += last_in[word] == row + 1
            last_in[word] = row + 1
        whole, letters = max(lengths[row], 1), kinds[LETTER : SYMBOL + 1].sum()
        shape[0, row], shape[1, row], shape[2, row] = lengths[row], letters / max(count, 1), repeats / max(count, 1)
        shape[3, row], shape[4, row] = kinds[CAPITAL] / whole, kinds[DIGIT] / whole
        shape[5, row], shape[6, row] = kinds[EXCLAMATION], kinds[SYMBOL : EXCLAMATION + 1].sum() / whole
        counts[row], start, end = count, start + lengths[row], end + count
    return words[:end].copy(), shape, signatures, counts


@numba.njit(cache=True)
def _terms(words: np.ndarray, met: np.ndarray) -> np.ndarray:
    """The distinct buckets of a text's words and pairs. `met` is scratch space, all False before and after."""
    terms, count = np.empty(2 * len(words), np.int64), 0
    for i in range(len(words)):
        pair = _mixed(np.uint64(words[i - 1]) << np.uint64(16), words[i]) >> np.uint64(48)
        for term in (np.int64(words[i]), WORDS + np.int64(pair) if i else np.int64(words[i])):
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
def frequencies(words: np.ndarray, starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    counts, met = np.zeros(2 * WORDS, np.int64), np.zeros(2 * WORDS, np.bool_)
    for row in rows:
        for term in _terms(words[starts[row] : starts[row + 1]], met):
            counts[term] += 1
    return counts


@numba.njit(cache=True)
def ridge(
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
    weights, dual = np.zeros((2 * WORDS + 1, FOLDS), np.float32), np.zeros_like(targets)
    met, step = np.zeros(2 * WORDS, np.bool_), np.empty(FOLDS, np.float32)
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
def scores(
    words: np.ndarray, starts: np.ndarray, fold: np.ndarray, rarity: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    scores, met = np.empty(len(fold), np.float32), np.zeros(2 * WORDS, np.bool_)
    for row in range(len(fold)):
        terms, total = _terms(words[starts[row] : starts[row + 1]], met), 0.0
        for term in terms:
            total += weights[term, fold[row]] * rarity[term]
        scores[row] = total * _scale(terms, rarity) + _INTERCEPT * weights[-1, fold[row]]
    return scores
