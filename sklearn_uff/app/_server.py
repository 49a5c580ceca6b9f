"""Serving the web page, to this computer alone."""

import socket
import webbrowser
from contextlib import suppress

import uvicorn
from shiny import App, Inputs, Outputs, Session
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .._utils.checks import check_number
from ._page import make_page
from ._session import Visit
from ._uploads import too_large

_HOST = "127.0.0.1"


def make_app(limit: int) -> ASGIApp:
    """Return the page as an ASGI application, for uploads of up to `limit` bytes."""

    def start_visit(input: Inputs, output: Outputs, session: Session) -> None:
        Visit(input, output, session, limit)

    page = App(make_page(limit), start_visit)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        answer: ASGIApp = page
        # A site that is open in the same browser can reach loopback too.
        if (
            host.partition(":")[0] not in (_HOST, "localhost")
            or headers.get("origin", f"http://{host}") != f"http://{host}"
        ):
            answer = PlainTextResponse("This page answers only to itself.", 403)
        elif int(headers.get("content-length", 0)) > limit:
            answer = PlainTextResponse(too_large(limit), 413)
        await answer(scope, receive, send)

    return guarded


def serve(port: int, max_upload: float, *, open_browser: bool) -> None:
    """Serve the page until interrupted; `max_upload` is in MB."""
    check_number("port", port, integer=True, at_least=0, below=2**16)
    check_number("max-upload", max_upload, above=0)
    config = uvicorn.Config(
        make_app(int(max_upload * 1e6)),
        lifespan="off",
        log_level="warning",
        timeout_graceful_shutdown=1,
    )
    try:
        listener = socket.create_server((_HOST, port))
    except OSError:
        raise ValueError(
            f"Port {port} is not free. Pick another with --port."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        url = f"http://{_HOST}:{listener.getsockname()[1]}"
        print(f"Serving on {url} (Ctrl-C stops it)", flush=True)
        if open_browser:
            webbrowser.open(url)
        uvicorn.Server(config).run([listener])
