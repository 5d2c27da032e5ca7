import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import psycopg
import pytest

import fairfront
from fairfront import InputError
from fairfront.serve import journal
from fairfront.serve.databases import StoreError
from fairfront.tables import key_of, open_table

pytestmark = pytest.mark.filterwarnings("ignore::fairfront.errors.DriftWarning")


def post(client, content, route="/score"):
    response = client.post(route, json=content)
    assert response.status_code == 200, response.text
    return response.json()


def scores(answers):
    return [answer["score"] for answer in answers]


def stored(store, column):
    with open_table(store) as table:
        return table.text(column).values().tolist()


def test_a_replay_gives_what_score_gives_across_retries_and_restarts(serving, store, arrivals, expected, monkeypatch):
    monkeypatch.setattr(journal, "TAIL", 80)
    with serving(store) as client:
        answers = [post(client, review) for review in arrivals[:20]]
        answers += post(client, arrivals[20:120][::-1])[::-1]
        assert post(client, arrivals[5]) == answers[5]
        answers += post(client, [*arrivals[110:150], arrivals[149]])[10:-1]
    with serving(store) as client:
        assert client.service.journal.store.contents().through == 2820
        assert post(client, arrivals)[:150] == answers
        answers = pd.DataFrame(post(client, arrivals), index=expected.index)
    np.testing.assert_allclose(answers.score, expected.score, atol=1e-5)
    for column in ("review_id", "flag", "group", "action"):
        assert answers[column].fillna("").tolist() == expected[column].fillna("").tolist()
    assert answers.reasons.str.join(" ").tolist() == expected.reasons.fillna("").tolist()
    assert sorted(stored(store, "review_id")) == sorted(f"r{row}" for row in range(3000))


def test_a_list_whose_write_fails_changes_nothing(serving, store, arrivals, expected, monkeypatch):
    with serving(store) as client:
        post(client, arrivals[:50])
        log = client.service.journal.store
        write = log.append
        # The last row repeats the key of a stored one, so the database refuses it after it has taken the others.
        monkeypatch.setattr(log, "append", lambda cells: write(cells | {"arrival": [*cells["arrival"][:-1], 1]}))
        assert client.post("/score", json=[review | {"Score": 1} for review in arrivals[50:]]).status_code == 503
        monkeypatch.setattr(log, "append", write)
        np.testing.assert_allclose(scores(post(client, arrivals)), expected.score, atol=1e-5)


def test_a_lost_connection_is_made_again(serving, database, arrivals, expected):
    with serving(database) as client, psycopg.connect(database, autocommit=True) as admin:
        others = "datname = current_database() AND pid <> pg_backend_pid()"
        admin.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}")
        assert client.get("/health").status_code == 503
        np.testing.assert_allclose(scores(post(client, arrivals)), expected.score, atol=1e-5)


def test_a_second_server_is_refused(serving, store, monkeypatch):
    monkeypatch.setattr("fairfront.serve.databases._PATIENCE", 0.05)
    with serving(store, history="none"), pytest.raises(InputError, match="Another server") as refusal, serving(store):
        pass
    assert "s3cret" not in str(refusal.value)


def test_another_search_s_detector_rebuilds_the_state(serving, site, traffic, arrivals):
    with serving() as client:
        first = post(client, arrivals[:100])
    with serving(model="other") as client:
        answers = post(client, arrivals)
    assert scores(answers[:100]) == scores(first)
    other = fairfront.Detector.load(site / "other")
    for history in (traffic, "reviews.db"):
        np.testing.assert_allclose(scores(answers[100:]), other.score(traffic[-200:], history).score, atol=1e-5)


def test_a_detector_answers_only_for_the_reviews_that_it_scored(serving, site, arrivals):
    with serving(history="none") as client:
        post(client, arrivals[:100])
    with pytest.raises(InputError, match="scored no review"):
        fairfront.audit("reviews.db", model=site / "other")
    with serving(model="other") as client:
        flags = [answer["flag"] for answer in post(client, arrivals[100:])]
    audit = fairfront.audit("reviews.db", model=site / "other")
    assert (audit.rows, audit.measures["flag_rate"]) == (len(flags), pytest.approx(np.mean(flags)))
    assert "by 2 detectors" in " ".join(fairfront.audit("reviews.db").notes)


def test_a_store_that_lacks_a_column_of_the_detector_is_refused(serving):
    with serving(history="none"):
        pass
    sqlite3.connect("reviews.db", isolation_level=None).execute(
        "ALTER TABLE reviews DROP COLUMN risk"
    ).connection.close()
    with pytest.raises(InputError, match="column 'risk'"), serving():
        pass


def test_a_late_review_counts_as_of_the_latest_stamp(serving, arrivals):
    late, answers = arrivals[0] | {"review_id": "late"}, []
    for store, date in (("a.db", late["date"]), ("b.db", arrivals[99]["date"])):
        with serving(store, history="none") as client:
            post(client, arrivals[:100])
            answer = post(client, late | {"date": date, "Score": 2})
        with serving(store) as client:
            answers.append([answer, *post(client, arrivals[100:])])
    assert answers[0] == answers[1]


def test_a_review_without_an_id_is_known_by_its_content(serving, arrivals):
    bare = [{name: value for name, value in review.items() if name != "review_id"} for review in arrivals[:30]]
    with serving(history="none") as client:
        assert post(client, bare) == [post(client, review) for review in bare]
    assert len(set(stored("reviews.db", "review_id"))) == len(stored("reviews.db", "review_id")) == 30


def test_labels_and_reviews_reach_audit_and_search(serving, store, traffic, arrivals, expected):
    with serving(store) as client:
        post(client, arrivals)
        verdicts = [{"review_id": review["review_id"], "label": review["label"]} for review in arrivals]
        assert client.post("/labels", json=[*verdicts, {"review_id": "nobody", "label": 1}]).status_code == 404
        for bad in ({"review_id": "r1"}, {"label": 1}, verdicts[0] | {"label": "maybe"}, verdicts[0] | {"weight": 0}):
            assert client.post("/labels", json=bad).status_code == 422
        assert stored(store, "label").count(None) == len(arrivals)
        assert post(client, verdicts, "/labels") == {"labelled": len(arrivals)}
        audit = fairfront.audit(store)
        assert audit.measures["recall"] == pytest.approx(expected.flag[traffic.label == 1].mean())
        run = fairfront.train(store, warm_start=20, steps=2, logger="none", data={"features": "risk"}, out="run")
        assert run.summary.data.totals["reviews"] == len(traffic)
        author = traffic.author.mode()[0]
        assert post(client, {"author": author, "label": None}, "/labels") == {
            "labelled": (traffic.author == author).sum()
        }


def test_an_erased_reviewer_is_gone_from_the_store_and_the_state(serving, store, traffic, arrivals):
    author = traffic.author.mode()[0]
    again, key = arrivals[-1] | {"author": author, "review_id": "again"}, key_of(author).to_bytes(8, "little")
    with serving(store) as client:
        post(client, arrivals)
        log = client.service.journal.store
        assert any(key in array.tobytes() for array in log.read_snapshot().values())
        assert client.delete(f"/reviewers/{author}").json() == {"erased": (traffic.author == author).sum()}
        assert client.delete(f"/reviewers/{author}").json() == {"erased": 0}
        assert not any(key in array.tobytes() for array in log.read_snapshot().values())
        files = b"".join(path.read_bytes() for path in Path().glob("reviews.db*"))
        assert key not in files
        assert author.encode() not in files
        assert author not in stored(store, "user_id")
    with serving(store) as client:
        assert post(client, again)["group"].startswith("newcomers")


def test_an_erasure_that_was_cut_short_is_completed_at_the_next_start(serving, traffic, monkeypatch):
    def fail(*_):
        raise StoreError("The disk is full.")

    author = traffic.author.mode()[0]
    with serving() as client:
        monkeypatch.setattr(client.service.journal.store, "write_snapshot", fail)
        assert client.delete(f"/reviewers/{author}").status_code == 503
    with serving():
        assert key_of(author).to_bytes(8, "little") not in b"".join(p.read_bytes() for p in Path().glob("reviews.db*"))
