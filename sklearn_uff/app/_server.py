"""Serving the web page, to this computer alone."""

import math
import socket
import webbrowser
from contextlib import suppress

import uvicorn
from shiny import App, Inputs, Outputs, Session
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from ._jobs import MODULES
from ._messages import too_large
from ._page import make_page
from ._session import Visit
from ._worker import start_early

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
    if not 0 < max_upload < math.inf:
        raise ValueError(f"--max-upload must be a positive number; got {max_upload}.")
    config = uvicorn.Config(
        make_app(int(max_upload * 1e6)),
        lifespan="off",
        log_level="warning",
        timeout_graceful_shutdown=1,
    )
    try:
        listener = socket.create_server((_HOST, port))
    except (OSError, OverflowError):
        raise ValueError(
            f"Port {port} is not free. Pick another with --port."
        ) from None
    with listener, suppress(KeyboardInterrupt):
        start_early(MODULES)
        url = f"http://{_HOST}:{listener.getsockname()[1]}"
        print(f"Serving on {url} (Ctrl-C stops it)", flush=True)
        if open_browser:
            webbrowser.open(url)
        uvicorn.Server(config).run([listener])
    print("Stopped.")
