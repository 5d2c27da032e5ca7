import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import ndcg_score, roc_auc_score

import fairfront
from fairfront import Detector, InputError

RELEASED = Path(__file__).parent / "format1"


@pytest.fixture(scope="module")
def detector(front):
    return front.select(efpr=0.1)


@pytest.fixture(scope="module")
def scored(detector, reviews):
    return detector.score(reviews)


def test_scores_and_flags_give_the_reported_test_figures(front, detector, reviews, scored):
    test = (pd.read_csv(front.path / "split.csv").split == "test").to_numpy()
    rows = scored.assign(label=reviews.label)[test]
    assert rows.flag.tolist() == (rows.score > detector.description.threshold).tolist()
    recomputed = {
        "recall": rows.flag[rows.label == 1].mean(),
        "efpr": np.ptp(rows[rows.label == 0].groupby("group").flag.mean()),
        "auroc": roc_auc_score(rows.label, rows.score),
        "ndcg": ndcg_score([rows.label], [rows.score]),
    }
    assert recomputed == pytest.approx({name: detector.test[name] for name in recomputed}, abs=1e-6)


def test_a_saved_detector_stands_alone_and_scores_the_same(front, detector, reviews, scored, tmp_path):
    shutil.copytree(front.path, "copy")
    fairfront.Front("copy").select(efpr=0.1, out="detector")
    shutil.rmtree("copy")
    reordered = reviews.iloc[::-1, ::-1].assign(label="not even a label")
    pd.testing.assert_frame_equal(Detector.load("detector").score(reordered).iloc[::-1], scored)
    assert detector.id in (tmp_path / "detector/MODEL_CARD.md").read_text()
    with pytest.raises(InputError, match="exists already"):
        detector.save("detector")


def test_polars_in_gives_polars_out(detector, reviews, scored):
    result = detector.score(pl.from_pandas(reviews))
    assert isinstance(result, pl.DataFrame)
    np.testing.assert_array_equal(result["score"], scored.score)


def test_a_missing_column_is_named(detector, reviews):
    with pytest.raises(InputError, match="no column 'rating'"):
        detector.score(reviews.drop(columns="rating"))


def test_history_shapes_scores_and_is_never_counted_twice(detector, reviews, scored):
    recent = reviews.date > reviews.date.quantile(0.995)
    for history in (reviews[~recent], reviews):
        result = detector.score(reviews[recent], history=history)
        np.testing.assert_allclose(result.score, scored.score[recent], atol=1e-5)
        assert result.group.tolist() == scored.group[recent].tolist()


def test_review_ids_that_restart_in_each_file_hide_no_history(detector, reviews, scored):
    new, earlier = (part.assign(review_id=range(len(part))) for part in (reviews[:500], reviews[500:]))
    np.testing.assert_allclose(detector.score(new, history=earlier).score, scored.score[:500], atol=1e-5)


@pytest.mark.parametrize(("rating", "warning"), [(np.nan, "1 empty cells in rating"), (10, "1 ratings lie outside")])
def test_values_that_training_never_saw_are_reported(detector, reviews, rating, warning):
    with pytest.warns(UserWarning, match=warning):
        detector.score(reviews.assign(rating=reviews.rating.mask(reviews.index == 3, rating)))


def test_a_table_without_its_history_is_refused_unless_there_is_none(detector, reviews):
    day = reviews.drop_duplicates("user_id").assign(date=reviews.date.max(), product_id=10**6, rating=1)
    with pytest.raises(InputError, match="history=none"):
        detector.score(day)
    with pytest.warns(UserWarning, match="drifted"):
        result = detector.score(day, history="none")
    assert np.isfinite(result.score).all()
    assert set(result.group) == {"newcomers"}


def test_reasons_name_the_feature_that_drove_a_flag(reviews):
    table = reviews.assign(text_score=np.random.default_rng(0).normal(3 * reviews.label))
    for model in ("default", "paper"):
        detector = fairfront.search(
            table, model=model, data={"features": "text_score"}, objectives=["recall"], logger="none"
        ).select()
        result = detector.score(table, explain=True)
        assert result.reasons.notna().tolist() == (result.flag == 1).tolist()
        assert result.reasons.dropna().str.startswith("column text_score (high)").mean() > 0.8


def test_ids_come_out_as_they_went_in_and_formulas_stay_text(cli, detector, reviews):
    ids = ["007", "7", "1e3", "NA", "1234567890123456789", "1234567890123456788", "-a_b", "=1+1"]
    reviews.head(8).assign(user_id=ids).to_csv("new.csv", index=False)
    detector.save("detector")
    assert cli("score", "model=detector", "data.path=new.csv", "history=none", "out=s.csv")[0] == 0
    result = pd.read_csv("s.csv", dtype=str, keep_default_na=False)
    assert result.user_id.tolist() == [*ids[:-1], "'=1+1"]
    assert set(result.group) == {"newcomers"}
    assert cli("score", "model=detector", "data.path=new.csv", "history=none", "out=s.csv")[0] == 2


@pytest.mark.parametrize("name", ["detector.json", "model.safetensors", "weights.ckpt"])
@pytest.mark.parametrize("harm", ["truncate", "flip", "remove", "newer"])
def test_a_damaged_or_newer_detector_is_refused_by_name(detector, tmp_path, name, harm):
    detector.save("detector")
    path = tmp_path / "detector" / name
    content = path.read_bytes()
    path.unlink()
    if harm != "remove":
        newer = content.replace(b'"format": 1', b'"format": 2').replace(b'format\\": 1', b'format\\": 2')
        path.write_bytes(
            {"truncate": content[:-20], "flip": content[:-1] + bytes([content[-1] ^ 1]), "newer": newer}[harm]
        )
    with pytest.raises(InputError, match=f"{name}.*{'Upgrade' if harm == 'newer' else ''}"):
        Detector.load("detector")


def test_a_detector_imports_no_code_unless_trusted(detector, reviews, monkeypatch):
    monkeypatch.setitem(detector._detector.blueprint.model, "_target_", "elsewhere.Model")
    with pytest.raises(InputError, match="trust=elsewhere"):
        detector.score(reviews)


def test_a_run_stored_in_format_1_still_selects_and_scores():
    """The folder holds a synthetic run, with the scores that it gave when it was made. Never regenerate it."""
    expected = json.loads((RELEASED / "expected.json").read_text())
    detector = fairfront.Front(RELEASED / "run").select(efpr=0.2)
    for opened in (detector, Detector.load(RELEASED / "detector")):
        assert opened.id == expected["id"]
        np.testing.assert_allclose(opened.score(RELEASED / "reviews.csv.gz").score[:50], expected["scores"], atol=1e-4)
