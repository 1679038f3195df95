"""Who may connect, and what a plain HTTP request is answered with."""

import re
from collections.abc import Mapping
from http import HTTPStatus
from typing import NamedTuple

from websockets.datastructures import Headers
from websockets.http11 import Request, Response

TELEMETRY_PATH = "/telemetry"
MAX_VIEWERS = 128

# Any port, so that an SSH tunnel works. Any other name could be a web site's, pointed at loopback.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d{1,5})?", re.IGNORECASE)
_POLICY = "default-src 'self'; img-src 'self' blob:; base-uri 'none'; frame-ancestors 'none'"


class Page(NamedTuple):
    content_type: str
    body: bytes


def answer(request: Request, pages: Mapping[str, Page], viewer_count: int) -> Response | None:
    """Return a page or a refusal, or None to let the websocket open."""
    hosts, origins = request.headers.get_all("Host"), request.headers.get_all("Origin")
    if len(hosts) != 1 or not _LOOPBACK_HOST.fullmatch(hosts[0]):
        return _refusal(HTTPStatus.FORBIDDEN, "Connect to 127.0.0.1 or localhost.")
    if origins not in ([], [f"http://{hosts[0]}"]):
        return _refusal(HTTPStatus.FORBIDDEN, "Pages from other origins may not connect.")
    path = request.path.partition("?")[0]
    if path in pages:
        return _response(HTTPStatus.OK, pages[path])
    if path != TELEMETRY_PATH:
        return _refusal(HTTPStatus.NOT_FOUND, f"No such page. Telemetry is at {TELEMETRY_PATH}.")
    if viewer_count >= MAX_VIEWERS:
        return _refusal(HTTPStatus.SERVICE_UNAVAILABLE, f"There are {MAX_VIEWERS} viewers already.")
    return None


def _refusal(status: HTTPStatus, reason: str) -> Response:
    return _response(status, Page("text/plain; charset=utf-8", f"{reason}\n".encode()))


def _response(status: HTTPStatus, page: Page) -> Response:
    headers = {
        "Content-Type": page.content_type,
        "Content-Length": str(len(page.body)),
        "Content-Security-Policy": _POLICY,
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
        "Connection": "close",
    }
    return Response(status, status.phrase, Headers(headers), page.body)
