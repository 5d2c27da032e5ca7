"""Labels: 1 is spam, 0 is genuine and -1 is unknown."""

import re

import numpy as np
from numpy.typing import NDArray

from fairfront.errors import InputError
from fairfront.tables.cells import MISSING_WORDS, Column, shown, simplified
from fairfront.tables.reading import Reading

_MEANINGS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "spam", "fake", "fraud", "deceptive"), 1),
    **dict.fromkeys(("0", "false", "f", "no", "n", "genuine", "ham", "real", "truthful", "legit", "legitimate"), 0),
    **dict.fromkeys(("notspam", "nonspam", "notfake", "notfraud"), 0),
}
_UNKNOWN = (*MISSING_WORDS, "unknown", "unlabelled", "unlabeled", "?")


def _word(value: object) -> str:
    """One spelling for Spam and SPAM, and for 1, +1, 1.0 and 1,00."""
    text = str(value).strip().replace("\u2212", "-")
    if number := re.fullmatch(r"([-+]?\d{1,18})([.,]0*)?", text):
        return str(int(number[1]))
    return simplified(text) or text


def read_labels(column: Column, reading: Reading) -> NDArray[np.int8]:
    spam, unknown = (None if value is None else _word(value) for value in (reading.spam, reading.unknown))
    if spam is not None and spam == unknown:
        raise InputError(f"data.spam and data.unknown are both {shown(reading.spam)}; give them different values.")
    found = column.distinct()
    meanings = np.full(len(found.values) + 1, -1, dtype=np.int8)
    genuine = None
    for index in np.argsort(found.first):
        word, row = _word(found.values[index]), found.first[index]
        if word == spam:
            meanings[index] = 1
        elif word == unknown or word in _UNKNOWN:
            continue
        elif spam is not None:
            if genuine not in (None, word):
                problem = f"but data.spam is {shown(reading.spam)} and {shown(genuine)} already stands for genuine"
                raise column.refuse(row, problem, "Check data.spam, or name an unlabelled value with data.unknown")
            genuine, meanings[index] = word, 0
        elif word in _MEANINGS:
            meanings[index] = _MEANINGS[word]
        elif word == "-1":
            remedy = "Set data.spam=-1 if it is spam, data.spam=1 if it is genuine, or data.unknown=-1 if unlabelled"
            raise column.refuse(row, "which could mean spam, genuine or unlabelled", remedy)
        else:
            remedy = "Name the value that means spam with data.spam, or one that means unlabelled with data.unknown"
            raise column.refuse(row, "which is not a label such as 0 or 1", remedy)
    return meanings[found.codes]
