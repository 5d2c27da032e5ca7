"""The routes. Bodies are read here, not by FastAPI's models, since their fields are the user's own columns."""

import hmac
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import msgspec
from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from prometheus_client import CONTENT_TYPE_LATEST
from starlette.requests import ClientDisconnect

from fairfront.errors import InputError
from fairfront.serve import schemas
from fairfront.serve.databases import StoreError
from fairfront.serve.fields import RequestError
from fairfront.serve.service import Service
from fairfront.tables.objects import unrepeated

MOST_BYTES = 2**24
MOST_ITEMS = 50_000


def make_app(service: Service, token: str | None) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        await run_in_threadpool(service.close)

    # FastAPI's own pages load scripts from the network, and its telemetry can carry requests' bodies.
    app = FastAPI(
        title="fairfront",
        version=service.detector.description.id,
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    async def answer(request: Request, route: str, work: Callable[[bytes], object]) -> Response:
        began = time.perf_counter()
        try:
            _admit(request, token)
            content = await run_in_threadpool(work, await _body(request))
            response = Response(msgspec.json.encode(content), media_type="application/json")
        except (InputError, StoreError) as error:
            response = _refusal(error)
        service.metrics.seconds.labels(route, response.status_code).observe(time.perf_counter() - began)
        return response

    def score_body(body: bytes) -> object:
        reviews, several = _objects(body)
        answers = service.score(reviews)
        return answers if several else answers[0]

    @app.post("/score", openapi_extra=schemas.of_score(service.columns))
    async def score(request: Request) -> Response:
        """Score one review or a list. What is answered has been stored; a list is taken whole or not at all."""
        return await answer(request, "/score", score_body)

    @app.post("/labels", openapi_extra=schemas.of_labels(service.columns))
    async def labels(request: Request) -> Response:
        """Store one verdict or a list, each on a review or on all of a reviewer's. Labels move no score."""
        return await answer(request, "/labels", lambda body: {"labelled": service.label(_objects(body)[0])})

    @app.delete("/reviewers/{user_id:path}")
    async def erase(request: Request, user_id: str) -> Response:
        """Erase a reviewer's reviews, answers and labels from the store, and the reviewer from the state."""
        return await answer(request, "/reviewers", lambda _: {"erased": service.erase(user_id)})

    @app.get("/health")
    async def health() -> Response:
        """200 if the store answers, and otherwise 503."""
        try:
            await run_in_threadpool(service.check)
        except StoreError:
            return Response(b'{"status":"the store is down"}', 503, media_type="application/json")
        return Response(b'{"status":"ok"}', media_type="application/json")

    @app.get("/metrics")
    async def metrics(request: Request) -> Response:
        """Latency, and each group's flag rate beside the promised one, for Prometheus."""
        try:
            _admit(request, token)
        except RequestError as error:
            return _refusal(error)
        return Response(service.metrics.text(), media_type=CONTENT_TYPE_LATEST)

    return app


def _admit(request: Request, token: str | None) -> None:
    if token is None:
        # Any page that is open in a browser on this machine can reach the loopback address.
        if "origin" in request.headers:
            raise RequestError(403, "A server without a token takes no requests from web pages.")
        return
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if not (hmac.compare_digest(given.encode("latin-1"), token.encode()) and scheme.lower() == "bearer"):
        raise RequestError(401, "The token is missing or wrong. Send the header 'Authorization: Bearer TOKEN'.")


async def _body(request: Request) -> bytes:
    body, declared = bytearray(), int(request.headers.get("content-length", 0))
    try:
        async for chunk in request.stream():
            body += chunk
            if max(declared, len(body)) > MOST_BYTES:
                raise RequestError(413, f"The body is over the limit of {MOST_BYTES >> 20} MiB. Send shorter lists.")
    except ClientDisconnect:
        raise RequestError(400, "The connection closed before the body had ended.") from None
    return bytes(body)


def _objects(body: bytes) -> tuple[list[dict[str, Any]], bool]:
    """The JSON objects in a body, and whether they came as a list."""
    try:
        content = json.loads(body, object_pairs_hook=unrepeated)
    except KeyError as error:
        raise RequestError(400, f"The body is not valid JSON: an object has the key {error} twice.") from None
    except (ValueError, RecursionError) as error:
        raise RequestError(400, f"The body is not valid JSON: {error}.") from None
    items = content if isinstance(content, list) else [content]
    if len(items) > MOST_ITEMS:
        raise RequestError(413, f"The list is over the limit of {MOST_ITEMS:,} items. Send shorter lists.")
    if not all(isinstance(item, dict) for item in items):
        raise RequestError(422, "The body must be a JSON object, or a list of objects.")
    return items, items is content


def _refusal(error: Exception) -> Response:
    status = error.code if isinstance(error, RequestError) else 422 if isinstance(error, InputError) else 503
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return Response(json.dumps({"detail": str(error)}), status, headers, "application/json")
