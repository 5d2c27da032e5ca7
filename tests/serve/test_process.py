"""The command itself, on the loopback address."""

import json
import re
import shlex
import shutil
import socket
import subprocess
import threading
from pathlib import Path

import httpx
import numpy as np
import pytest
import yaml

from fairfront.tables import open_table

ROOT = Path(__file__).parents[2]


def test_kills_lose_no_answered_review_and_count_none_twice(spawn, site, store, arrivals, expected):
    answers = []
    for kill_at in (np.random.default_rng(0).integers(20, 100), None):
        process, url, screen = spawn(f"model={site}/detector", f"history={site}/history.csv", f"store={store}")
        assert "s3cret" not in screen
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            assert client.post("/score", json=arrivals[: len(answers)]).json() == answers
            try:
                while len(answers) < len(arrivals):
                    if kill_at and len(answers) >= kill_at:
                        threading.Timer(0.002, process.kill).start()
                    answers += client.post("/score", json=arrivals[len(answers) :][:5]).json()
            except httpx.TransportError:
                assert process.wait() == -9
    np.testing.assert_allclose([answer["score"] for answer in answers], expected.score, atol=1e-5)
    with open_table(store) as table:
        assert len(table) == len(table.text("review_id").keys) == 3000


def test_what_cannot_be_served_is_refused(cli, site, traffic, postgres, monkeypatch):
    monkeypatch.delenv("FAIRFRONT_TOKEN", raising=False)
    Path("notes.txt").write_text("not a database" * 100)
    traffic[:9].assign(date="2102-01-01").to_csv("future.csv", index=False)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for keys, words in (
            ({}, "history=none"),
            ({"history": "future.csv"}, "dated 2102"),
            ({"host": "0.0.0.0"}, "FAIRFRONT_TOKEN"),
            ({"port": taken.getsockname()[1]}, "another port="),
            ({"store": "notes.txt"}, "cannot be opened"),
            ({"store": postgres.replace("s3cret", "s3cretly")}, "cannot be reached"),
            ({"model": ROOT / "tests/detector/format1/detector"}, "hindsight"),
        ):
            keys = {"model": site / "detector", "port": 0} | keys
            status, printed = cli("serve", *(f"{key}={value}" for key, value in keys.items()))
            assert (status, words in printed, "s3cret" in printed) == (2, True, False), printed


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_manual_leads_from_search_to_curl(cli, spawn, reviews):
    reviews.sort_values("date")[:-300].to_csv("reviews.csv", index=False)
    reviews.sort_values("date")[-300:].to_csv("new.csv", index=False)
    blocks = re.findall(r"^```sh\n(.*?)^```", (ROOT / "docs/production.md").read_text(), re.S | re.M)
    answers, url = [], ""
    for line in "".join(blocks).replace("\\\n", " ").splitlines():
        program, *words = shlex.split(line.removesuffix(" &"), comments=True)
        if program == "curl":
            command = line.replace("http://127.0.0.1:8000", url).replace("curl", "curl --noproxy '*' --fail", 1)
            answers.append(json.loads(subprocess.run(command, shell=True, check=True, capture_output=True).stdout))
        elif words[0] == "serve":
            _, url, _ = spawn(*words[1:])
        else:
            status, printed = cli(*words)
            assert status == 0 or (words[0] == "audit" and "promise" in printed), printed
    assert {"score", "flag", "group", "reasons"} <= set(answers[0])
    assert answers[1:] == [{"labelled": 1}, {"erased": 1}]


def test_the_compose_service_needs_a_token_and_opens_only_the_host_s_loopback():
    service = yaml.safe_load((ROOT / "docker/compose.yaml").read_text())["services"]["serve"]
    assert service["ports"] == ["127.0.0.1:8000:8000"]
    assert service["environment"] == ["FAIRFRONT_TOKEN"]
    copied = re.findall(r"^COPY (?!--)(.+) \S+$", (ROOT / service["build"]["dockerfile"]).read_text(), re.M)
    assert {f"!{name}" for names in copied for name in names.split()} <= set(
        (ROOT / ".dockerignore").read_text().split()
    )
