"""Labels and flags: 1 is spam or flagged, 0 is genuine or passed, and -1 is unknown."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.reading import DEFAULT, Reading, shown, simplified
from fairfront.tables.text import MISSING_WORDS, Spellings

_MEANINGS = {
    **dict.fromkeys(("1", "t", "yes", "y", "spam", "fake", "fraud", "deceptive", "flagged"), 1),
    **dict.fromkeys(("0", "f", "no", "n", "genuine", "ham", "real", "truthful", "legit", "legitimate"), 0),
    **dict.fromkeys(("notspam", "nonspam", "notfake", "notfraud", "notflagged"), 0),
}
_UNKNOWN = {*MISSING_WORDS, "unknown", "unlabelled", "unlabeled", "?"}


def _word(value: object) -> str:
    """One spelling for Spam and SPAM, and for 1, +1, 1.0, 1,00 and true."""
    text = str(value).strip().replace("\u2212", "-")
    if number := re.fullmatch(r"[-+]?\d{1,18}([.,]\d*)?([eE][-+]?\d+)?", text):
        return repr(float(number[0].replace(",", ".")) + 0.0).removesuffix(".0")
    return {"true": "1", "false": "0"}.get(text.lower()) or simplified(text) or text


def _read(found: Spellings, key: str, yes: str | None, unknown: str | None, advice: str) -> NDArray[np.int8]:
    """If `yes` is given, by `key`, one other value may stand for no. Otherwise the usual words hold."""
    meanings, no = np.full(len(found.names) + 1, -1, np.int8), None
    chosen, skipped = (None if value is None else _word(value) for value in (yes, unknown))
    for index, word in enumerate(map(_word, found.names)):
        if word == chosen:
            meanings[index] = 1
        elif word == skipped or word in _UNKNOWN:
            continue
        elif chosen is None and word in _MEANINGS:
            meanings[index] = _MEANINGS[word]
        elif chosen is None:
            raise found.refuse(index, "which is not 0 or 1, or a usual word for either", advice.format(word))
        elif no in (None, word):
            no, meanings[index] = word, 0
        else:
            problem = f"but {key} is {shown(yes)} and {shown(no)} already stands for the opposite"
            raise found.refuse(index, problem, advice.format(word))
    return meanings[found.codes]


def read_labels(found: Spellings, reading: Reading, usual: Reading) -> NDArray[np.int8]:
    spam, unknown = reading.spam, usual.unknown if reading.unknown is None else reading.unknown
    if spam is None and usual.spam is not None:
        # The usual coding holds, unless this table plainly has another.
        words = set(map(_word, found.names)) - _UNKNOWN - {_word(unknown)}
        numeric = {word.lstrip("-").isdigit() for word in (*words, _word(usual.spam))}
        if _word(usual.spam) in words or (len(words) < 2 and (len(numeric) == 1 or not words <= _MEANINGS.keys())):
            spam = usual.spam
    if spam is not None and unknown is not None and _word(spam) == _word(unknown):
        raise InputError(f"data.spam and data.unknown are both {shown(spam)}; give them different values.")
    advice = "Name the value that means spam, as in data.spam={0}, or one that means unlabelled, as in data.unknown={0}"
    return _read(found, "data.spam", spam, unknown, advice)


def read_flags(found: Spellings, reading: Reading) -> NDArray[np.int8]:
    advice = "Name the value that means flagged, as in data.flagged="
    words, spam = list(map(_word, found.names)), _word(reading.spam)
    if reading.flagged is None and spam in words and _MEANINGS.get(spam) == 0:
        other = next((word for word in words if _MEANINGS.get(word)), "1")
        problem = "which data.spam makes spam among the labels, but which usually means not flagged"
        raise found.refuse(words.index(spam), problem, f"{advice}{spam} or data.flagged={other}")
    # Either of -1 and 1 may be the flag, and advice that named one would be followed.
    both = " or data.flagged=".join(sorted(set(words) - _UNKNOWN)[:2]).replace("{", "{{").replace("}", "}}")
    return _read(found, "data.flagged", reading.flagged, None, advice + both)


def labels_of(values: Sequence[object], reading: Reading = DEFAULT, column: str = "label") -> NDArray[np.int8]:
    """Python values, read as a table's column of them would be. `reading` settles what they leave open."""
    return read_labels(Spellings.of(values, column), DEFAULT, reading)
