"""`serve`: check the settings, open the store, and answer until a signal ends it."""

import ipaddress
import os
import socket
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import msgspec
import uvicorn

from fairfront.api.scoring import load_detector
from fairfront.data.options import DataOptions
from fairfront.detector import StoredDetector
from fairfront.detector.live import compile_now
from fairfront.detector.verdicts import Flagger
from fairfront.errors import InputError
from fairfront.options import Amount, Positive, listed
from fairfront.serve.app import make_app
from fairfront.serve.columns import ReviewColumns
from fairfront.serve.databases import connect
from fairfront.serve.journal import Journal
from fairfront.serve.service import Leeway, Service
from fairfront.serve.store import Store

TOKEN = "FAIRFRONT_TOKEN"  # not a key, since a command line is visible to every user of a machine


@dataclass(frozen=True, kw_only=True)
class ServeSettings:
    model: str | None
    data: DataOptions
    history: str | None
    store: str
    host: str
    port: Annotated[int, msgspec.Meta(ge=0, le=65535)]
    ahead: Amount
    jump: Positive
    trust: str | list[str] | None


@dataclass(frozen=True)
class Started:
    detector: StoredDetector
    url: str
    store: str
    reviews: int
    guarded: bool
    notes: list[str]


def run_serve(settings: ServeSettings, announce: Callable[[Started], None]) -> None:
    token = os.environ.get(TOKEN, "").strip() or None
    with _bound(settings.host, settings.port, guarded=bool(token)) as listener:
        service = open_service(settings)
        listener.listen()
        host, port, *_ = listener.getsockname()
        url, journal = f"http://{f'[{host}]' if ':' in host else host}:{port}", service.journal
        announce(Started(service.detector, url, journal.store.name, journal.arrived, bool(token), journal.notes))
        # The access log would keep the ids of erased reviewers.
        config = uvicorn.Config(make_app(service, token), access_log=False, log_level="warning", ws="none")
        uvicorn.Server(config).run([listener])


def open_service(settings: ServeSettings) -> Service:
    detector = load_detector(settings.model)
    if not detector.recipe.live:
        raise InputError(
            f"{settings.model} scores in hindsight, from a whole table, so it cannot score reviews as they arrive. "
            "Search again on reviews with dates, with view=live."
        )
    if settings.data.path or settings.data.labels:
        raise InputError("serve reads no data.path or data.labels. Give history=, and send labels to POST /labels.")
    flagger, roles = Flagger(detector, listed(settings.trust)), detector.description.data.columns
    label = next((name for name, role in roles.items() if role == "label"), "label")
    columns, store = ReviewColumns(detector.recipe, settings.data, label), Store(connect(settings.store))
    try:
        compile_now()
        journal = Journal(store, columns, settings.history)
    except BaseException:
        store.close()
        raise
    return Service(detector, flagger, columns, journal, Leeway(settings.ahead, settings.jump))


def _bound(host: str, port: int, *, guarded: bool) -> socket.socket:
    try:
        family, kind, protocol, _, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
    except (OSError, UnicodeError):
        raise InputError(f"host={host} is no address of this machine. Use 127.0.0.1, or 0.0.0.0 for all.") from None
    if not (guarded or ipaddress.ip_address(address[0]).is_loopback):
        raise InputError(f"host={host} is open to other machines, so it needs a token: set {TOKEN} to a long secret.")
    listener = socket.socket(family, kind, protocol)
    try:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
    except OSError as error:
        listener.close()
        raise InputError(f"Cannot listen on {host}:{port}: {error.strerror}. Choose another port= or host=.") from None
    return listener
