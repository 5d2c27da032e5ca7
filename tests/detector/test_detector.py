"""The detector's folder."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairfront
from fairfront import Detector, InputError
from fairfront.errors import HindsightWarning

RELEASED = Path(__file__).parent / "format1"
FILES = ["detector.json", "model.safetensors", "weights.ckpt"]


def test_a_saved_detector_stands_alone_and_scores_the_same(front, reviews):
    shutil.copytree(front.path, "copy")
    detector = fairfront.Front("copy").select(out="detector")
    shutil.rmtree("copy")
    reordered = reviews.iloc[::-1, ::-1].assign(label="not even a label")
    loaded = Detector.load("detector").score(reordered, "none").iloc[::-1]
    pd.testing.assert_frame_equal(loaded, detector.score(reviews, "none"))
    assert sorted(path.name for path in Path("detector").iterdir()) == ["MODEL_CARD.md", *FILES]
    with pytest.raises(InputError, match="exists already"):
        detector.save("detector")


def test_the_card_states_the_view_and_the_promise(live, archive):
    for detector, words in ((live, "scored by earlier ones only"), (archive, "do not hold for new reviews")):
        detector.save(detector.description.view)
        card = Path(detector.description.view, "MODEL_CARD.md").read_text()
        assert words in card
        assert f"flag {detector.validation['flag_rate']:.1%} of reviews" in card


@pytest.mark.filterwarnings("ignore::fairfront.FairfrontWarning")
def test_the_card_does_not_round_a_confidence_up_or_a_budget_away(front):
    front.select(di=0.9, confidence=0.999, budget=0.0002, out="detector")
    card = Path("detector/MODEL_CARD.md").read_text()
    assert "with 99.9% confidence" in card
    assert "for a budget of 0.02%" in card


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", ["truncate", "flip", "remove", "swap"])
def test_a_damaged_or_foreign_file_is_refused_by_name(live, archive, name, harm):
    live.save("detector")
    archive.save("other")
    path = Path("detector", name)
    content, other = path.read_bytes(), Path("other", name).read_bytes()
    path.unlink()
    if harm != "remove":
        path.write_bytes(
            {"truncate": content[:-20], "flip": content[:-1] + bytes([content[-1] ^ 1]), "swap": other}[harm]
        )
    with pytest.raises(InputError, match=name):
        Detector.load("detector")


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [("budget", 5, "budget"), ("budget", 0.5, "budget"), ("threshold", 0.123, "threshold"), ("format", 99, "Upgrade")],
)
def test_an_edited_description_is_refused(live, field, value, words):
    live.save("detector")
    path = Path("detector/detector.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | {field: value}))
    with pytest.raises(InputError, match=f"detector.json.*{words}"):
        Detector.load("detector")


def test_a_detector_imports_no_code_unless_trusted(trained, table, monkeypatch):
    detector = trained(model="sage", warm_start=2)
    node = detector._detector.blueprint.architecture.node
    monkeypatch.setitem(node, "network", {"_target_": "elsewhere.Model"})
    monkeypatch.setitem(node, "_target_", "elsewhere.Model")
    with pytest.raises(InputError, match="trust=elsewhere"):
        detector.score(table, "none")


def test_format_1_still_selects_and_scores():
    """The folder holds a synthetic run, with the scores that it gave when it was made. Never regenerate it."""
    expected = json.loads((RELEASED / "expected.json").read_text())
    Detector.load(RELEASED / "detector").save("again")
    chosen = fairfront.Front(RELEASED / "run").select(id=expected["id"])
    for detector in (chosen, Detector.load(RELEASED / "detector"), Detector.load("again")):
        assert (detector.id, detector.description.view) == (expected["id"], "hindsight")
        with pytest.warns(HindsightWarning, match="do not hold for new reviews"):
            scores = detector.score(RELEASED / "reviews.csv.gz").score
        np.testing.assert_allclose(scores[:50], expected["scores"], atol=1e-5)


def test_files_of_two_formats_do_not_mix(live):
    live.save("detector")
    shutil.copy(RELEASED / "detector/detector.json", "detector")
    with pytest.raises(InputError, match=r"detector\.json does not belong"):
        Detector.load("detector")
