"""The kinds of characters in any script, and the sizes that reading text and storing its model share."""

import unicodedata

import numpy as np

FOLDS = 8
BANDS, HASHES = 4, 4  # texts whose shingles overlap by J share a band with chance 1 - (1 - J^4)^4
WORDS = 1 << 16  # buckets for words, and as many again for pairs
SPACE, LETTER, CAPITAL, DIGIT, SYLLABLE, UNSPACED, SYMBOL, MARK, EXCLAMATION, INVISIBLE = range(1, 11)
_KNOWN = np.zeros(0x110000, np.uint32)  # filled as characters are met, since all of Unicode takes a second


def characters_of(text: str) -> np.ndarray:
    """Each character's lower case, shifted by four bits, with its kind in those."""
    points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    characters = _KNOWN[points]
    if characters.all():
        return characters
    for point in np.flatnonzero(np.bincount(points[characters == 0])):
        _KNOWN[point] = _character(chr(point))
    return _KNOWN[points]


def _character(character: str) -> int:
    category, script = unicodedata.category(character), unicodedata.name(character, "").split("-")[0].split(" ")[0]
    if category == "Cf" or script == "VARIATION":
        kind = INVISIBLE
    elif category[0] in "LM" and script in ("CJK", "HIRAGANA", "KATAKANA", "YI"):
        kind = SYLLABLE
    elif category[0] in "LM" and script in ("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"):
        kind = UNSPACED
    elif category == "Lu":
        kind = CAPITAL
    elif character == "!":
        kind = EXCLAMATION
    else:
        kind = {"L": LETTER, "M": LETTER, "N": DIGIT, "S": SYMBOL, "P": MARK}.get(category[0], SPACE)
    return ord(character.casefold()[0]) << 4 | kind
