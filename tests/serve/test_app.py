import json

import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families

from fairfront.serve.app import MOST_BYTES, MOST_ITEMS


def test_bad_requests_name_their_cause_and_change_nothing(serving, arrivals, expected):
    good, last = arrivals[:3], arrivals[3]
    changes = [
        ({"date": "2102-01-01"}, 422, "future"),
        ({"date": str(np.datetime64(last["date"]) + np.timedelta64(200, "D"))}, 422, "jump="),
        ({"date": None}, 422, "needs a date"),
        ({"date": "soon"}, 422, "date"),
        ({"Score": "five"}, 422, "Score"),
        ({"Score": [5]}, 422, "Score"),
        ({"risk": float("inf")}, 422, "risk"),
        ({"product_id": None}, 422, "product_id"),
        ({"product_id": f"00{last['product_id']}"}, 422, "earlier reviews have"),
        ({"author": "a" * 501}, 422, "500 characters"),
        ({"author": "a\0b"}, 422, "NUL"),
        ({"AUTHOR": "b"}, 422, "Keep one"),
        ({"group": "east"}, 422, "did not occur in training"),
        ({"review_id": good[0]["review_id"]}, 409, "another review"),
        ({"review_id": "r0"}, 409, "another review"),
    ]
    bodies = [(json.dumps([*good, last | change]), *rest) for change, *rest in changes] + [
        (json.dumps([*good, {k: v for k, v in last.items() if k != "risk"}]), 422, "'risk' is missing in item 4"),
        ("{}", 422, "is missing"),
        ("", 400, "not valid JSON"),
        (json.dumps(good)[:-1], 400, "not valid JSON"),
        (b"\xff\xfe\xfd", 400, "not valid JSON"),
        ("[" * 100_000, 400, "not valid JSON"),
        ('{"Score": 1, "Score": 5}', 400, "'Score' twice"),
        ("[1]", 422, "list of objects"),
        (json.dumps([{}] * (MOST_ITEMS + 1)), 413, "50,000 items"),
        (" " * (MOST_BYTES + 1), 413, "16 MiB"),
    ]
    with serving() as client:
        for body, status, words in bodies:
            response = client.post("/score", content=body)
            assert (response.status_code, words in response.text) == (status, True), (words, response.text)
        assert client.post("/score", json=[]).json() == []
        answers = client.post("/score", json=arrivals).json()
        odd = arrivals[-1] | {"review_id": 7, "author": None, "text": "cut \ud83d\0", "Score": "4", "extra": {}}
        assert client.post("/score", content=json.dumps(odd)).json()["review_id"] == "7"
    np.testing.assert_allclose([answer["score"] for answer in answers], expected.score, atol=1e-5)


def test_a_token_guards_all_but_the_health_and_web_pages_are_turned_away(serving, arrivals):
    with serving(token="sesame", history="none") as client:
        for headers in ({}, {"Authorization": "Bearer sesam"}, {"Authorization": "sesame"}):
            for method, route in (
                ("POST", "/score"),
                ("POST", "/labels"),
                ("DELETE", "/reviewers/1"),
                ("GET", "/metrics"),
            ):
                assert client.request(method, route, json=arrivals[0], headers=headers).status_code == 401
        assert client.get("/health").json() == {"status": "ok"}
        assert client.post("/score", json=arrivals[0], headers={"Authorization": "Bearer sesame"}).status_code == 200
    with serving() as client:
        assert client.post("/score", json=arrivals[1], headers={"Origin": "null"}).status_code == 403


def test_metrics_set_flag_rates_beside_the_promise_and_the_schema_has_the_table_s_names(serving, arrivals, expected):
    with serving() as client:
        for _ in range(2):
            client.post("/score", json=arrivals)
        families = text_string_to_metric_families(client.get("/metrics").text)
        values = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
        body = client.get("/openapi.json").json()["paths"]["/score"]["post"]["requestBody"]
        assert [client.get(page).status_code for page in ("/docs", "/redoc")] == [404, 404]
        promised = client.service.detector.description.groups["validation"]
    for group, rows in expected.groupby("group"):
        assert values["fairfront_reviews_total", group] == len(rows)
        assert values["fairfront_flag_rate", group] == pytest.approx(rows.flag.mean())
        assert values["fairfront_promised_flag_rate", group] == promised[group]["flag_rate"]
    assert values["fairfront_request_seconds_count", "/score", "200"] == 2
    required = body["content"]["application/json"]["schema"]["oneOf"][0]["required"]
    assert set(required) == set(arrivals[0]) - {"review_id", "label"}
