"""The dashboard: static pages that the telemetry server hands out on its own port."""

import sys
from importlib.resources import files

from evotick_runtime.telemetry.observer import Telemetry
from evotick_runtime.telemetry.routes import Page
from evotick_runtime.telemetry.schema import Mode
from evotick_runtime.telemetry.server import OnChange, TelemetryServer

# `mimetypes` asks the Windows registry, which can call a script plain text, and browsers then refuse it.
_CONTENT_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def dashboard_observer(port: int = 0, mode: Mode = "run", on_change: OnChange | None = None) -> Telemetry:
    return Telemetry(port=port, pages=load_pages(), mode=mode, on_listening=announce, on_change=on_change)


def load_pages() -> dict[str, Page]:
    pages = {}
    for file in (files(__name__) / "static").iterdir():
        if content_type := _CONTENT_TYPES.get(file.name.rpartition(".")[2]):
            pages[f"/{file.name}"] = Page(f"{content_type}; charset=utf-8", file.read_bytes())
    return pages | {"/": pages["/index.html"]}


def page_url(server: TelemetryServer) -> str:
    """The token is in the fragment, which browsers never send or pass on."""
    return f"http://127.0.0.1:{server.port}/#token={server.token}"


def announce(server: TelemetryServer) -> None:
    print(f"dashboard: {page_url(server)}\ntelemetry: {server.url}", file=sys.stderr, flush=True)
