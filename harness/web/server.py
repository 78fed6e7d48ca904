"""Shows the site live, on loopback. It changes no record of the workspace."""

import contextlib
import socket
import threading
from dataclasses import dataclass, field
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from harness.arenas.registry import forget_arenas
from harness.errors import BadInput, HarnessError
from harness.matches.executor import Executor
from harness.web.league import cells
from harness.web.playback.game import capture
from harness.web.playback.median_game import pick_from_store
from harness.web.player import player_page
from harness.web.rendering import render
from harness.web.routes import pages
from harness.web.site import open_site
from harness.workspace.folder import DATABASE, STATE

LOOPBACK = "127.0.0.1"
HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "X-Frame-Options": "DENY"}


def listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise BadInput(
            f"Port {port} cannot be used ({error.strerror}). Choose another --port, or 0 for any."
        ) from error


def serve(root: Path, listener: socket.socket, executor: Executor, shows_sealed: bool = False) -> None:
    """Serve the pages until interrupted."""
    site = _LiveSite(root, executor, shows_sealed)
    routes = [Route("/pulse", site.pulse), Route("/", site.page), Route("/{name}", site.page)]
    # Any other name means that a web page has pointed its own domain at this machine.
    hosts = Middleware(TrustedHostMiddleware, allowed_hosts=[LOOPBACK, "localhost"], www_redirect=False)
    config = uvicorn.Config(
        Starlette(routes=routes, middleware=[hosts]), log_level="warning", timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([listener])


@dataclass
class _LiveSite:
    root: Path
    executor: Executor
    shows_sealed: bool
    rules: dict[str, str] = field(default_factory=dict)  # by arena, as last played
    drawing: threading.Lock = field(default_factory=threading.Lock)  # matplotlib's settings are global

    def pulse(self, request: Request) -> Response:
        """A text that changes when the workspace does. A reader's own empty log does not count."""
        marks = []
        for name in (DATABASE, f"{DATABASE}-wal"):
            with contextlib.suppress(FileNotFoundError):
                found = (self.root / STATE / name).stat()
                if found.st_size:
                    marks.append(found.st_mtime_ns)
        return PlainTextResponse(str(marks), headers=HEADERS)

    def page(self, request: Request) -> Response:
        name, asked = request.path_params.get("name", "index.html"), request.headers
        if asked.get("sec-fetch-site") in ("cross-site", "same-site") and asked.get("sec-fetch-dest") != "document":
            return PlainTextResponse("Other sites may link to these pages, but not load them.", 403)
        try:
            page = self._game(name) if name.startswith("game-") else self._page(name)
        except HarnessError as error:
            return self._notice("This page cannot be shown", str(error), 500)
        return HTMLResponse(page, headers=HEADERS) if page else self._notice("No such page", "Try the overview.", 404)

    def _page(self, name: str) -> str | None:
        with self.drawing, open_site(self.root, self.shows_sealed, is_live=True) as site:
            forget_arenas()  # an arena file may have been edited
            page = pages(site).get(name)
            return page() if page else None

    def _game(self, name: str) -> str | None:
        with open_site(self.root) as site:
            if not (cell := cells(site).get(name)):
                return None
            pick = pick_from_store(cell.league_store, cell.matches)
        if self.rules.get(cell.league_store.reference, cell.league_store.rules) != cell.league_store.rules:
            self.executor.pool.stop_idle()  # which hold the old rules
        self.rules[cell.league_store.reference] = cell.league_store.rules
        return player_page(capture(pick, self.executor.shared()), cell.back)

    def _notice(self, title: str, text: str, status: int) -> Response:
        return HTMLResponse(render("notice", site=None, title=title, text=text, command=""), status, HEADERS)
