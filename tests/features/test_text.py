import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from fairfront.features.text import FOLDS, digest, fit_words, folds_of
from fairfront.tables import Text

ALPHABETS = {
    "Latin": ("abcdefghijklmnopqrstuvwxyz", " "),
    "Cyrillic": ("".join(map(chr, range(0x430, 0x450))), " "),
    "Devanagari": ("".join(map(chr, [*range(0x915, 0x929), *range(0x93E, 0x944)])), " "),
    "Chinese": ("".join(map(chr, range(0x4E00, 0x5200))), ""),
    "Thai": ("".join(map(chr, range(0xE01, 0xE2F))), ""),
}


def language(script, random):
    letters, space = ALPHABETS[script]
    words = np.array(["".join(random.choice(list(letters), 2 if script == "Chinese" else 5)) for _ in range(400)])
    return words, space.join


@pytest.mark.parametrize("script", ALPHABETS)
def test_words_tell_spam_in_any_script(script):
    random = np.random.default_rng(0)
    words, write = language(script, random)
    labels, fold = random.integers(2, size=1200), random.integers(FOLDS, size=1200)
    read = digest([write([*random.choice(words, 12), *random.choice(words[: 10 if y else 400], 3)]) for y in labels])
    scores = fit_words(read, np.where(np.arange(1200) < 800, labels, -1), fold).scores(read, fold)
    assert roc_auc_score(labels[800:], scores[800:]) > 0.9


@pytest.mark.parametrize("script", ALPHABETS)
def test_near_copies_share_a_key_and_other_texts_do_not(script):
    random = np.random.default_rng(1)
    words, write = language(script, random)
    texts = random.choice(words, (300, 60))
    edited = texts.copy()
    edited[:, 30] = words[0]
    originals, copies = (digest([*map(write, each)]).signatures for each in (texts, edited))
    assert (originals == copies).any(1).mean() > 0.93
    assert len(np.unique(originals)) == originals.size


def test_a_copy_cannot_hide_behind_case_width_or_invisible_characters():
    text = "Best hotel that I have ever stayed in, book it today and tell all your friends"
    wide = "".join(chr(ord(c) + 0xFEE0) if c.isalpha() else c for c in text)
    keys = digest([text, text.upper(), wide, "\u200b".join(text), text.replace(" ", " ... ")]).signatures
    assert keys.all()
    assert (keys == keys[0]).all()


def test_no_score_depends_on_the_labels_of_its_own_fold():
    random = np.random.default_rng(2)
    words, write = language("Latin", random)
    read, fold = digest([write(random.choice(words, 20)) for _ in range(400)]), random.integers(FOLDS, size=400)
    labels = random.integers(2, size=400)
    before, after = (fit_words(read, y, fold).scores(read, fold) for y in (labels, labels ^ (fold == 3)))
    assert (before == after)[fold == 3].all()
    assert (before != after)[fold != 3].all()


def test_a_text_reads_the_same_alone_and_odd_ones_are_read():
    texts = [
        "",
        "Great!",
        "GREAT great 42 \U0001f600!!",
        "cut \ud83d",
        "\0",
        "word " * 5000,
        *["filler"] * 4200,
        "a b a",
    ]
    together = digest(texts)
    words = fit_words(together, np.arange(len(texts)) % 2, np.arange(len(texts)) % FOLDS)
    scores = words.scores(together, np.zeros(len(texts)))
    for row in (*range(6), -1):
        alone = digest([texts[row]])
        assert {n: v[0] for n, v in alone.shape.items()} == {n: v[row] for n, v in together.shape.items()}
        assert (alone.signatures[0] == together.signatures[row]).all()
        assert words.scores(alone, np.zeros(1))[0] == scores[row]
    assert np.isfinite(scores).all()
    assert not together.signatures[:5].any()
    shape = {name: values[2] for name, values in together.shape.items()}
    assert (shape["text length"], shape["exclamation marks"], shape["repeated words"]) == (18, 2, 0.25)
    assert together.shape["word length"][5] == 4
    assert digest([]).signatures.shape[0] == 0


def test_an_author_has_one_fold_in_every_table():
    assert folds_of(Text.of(["a", "b", None, "c"]))[[3, 0]].tolist() == folds_of(Text.of(["c", "a"])).tolist()
