"""The routes, and the one place where an error becomes a page or a JSON object."""

import sqlite3
import traceback
from collections.abc import Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gitmem.errors import GitmemError, NotFound
from gitmem.web import api
from gitmem.web.guard import Guard
from gitmem.web.markup import TEMPLATES
from gitmem.web.viewer import Viewer
from gitmem.web.views import editing, lists, memory, overview, review, sessions
from gitmem.web.visit import Visit, status_of

View = Callable[[Visit], Response]
MAX_BODY_BYTES = 16 * 1024 * 1024  # the longest memory, in any script, percent-encoded
_MEMORY = "/memories/{store}/{repo}/{type}/{id}"


def _nowhere(visit: Visit) -> Response:
    raise NotFound("There is nothing at this address; check its spelling.")


_ROUTES: list[tuple[str, str, View]] = [
    ("GET", "/", lists.memories),
    ("GET", "/forgotten", lists.forgotten),
    ("GET", "/new", editing.blank),
    ("POST", "/new", editing.create),
    ("GET", "/memories/{ref}", memory.by_ref),
    ("GET", _MEMORY, memory.show),
    ("GET", f"{_MEMORY}/edit", editing.form),
    ("POST", f"{_MEMORY}/edit", editing.save),
    ("POST", f"{_MEMORY}/pin", memory.pin),
    ("POST", f"{_MEMORY}/share", memory.share),
    ("POST", f"{_MEMORY}/forget", memory.forget),
    ("POST", f"{_MEMORY}/restore", memory.restore),
    ("GET", "/sessions", sessions.timeline),
    ("GET", "/sessions/{id:path}", sessions.show),
    ("POST", "/undo", sessions.undo_session),
    ("GET", "/review", review.queue),
    ("POST", "/review", review.decide),
    ("GET", "/overview", overview.show),
    ("GET", "/api/search", api.search),
    ("POST", "/api/memories", api.remember),
    ("GET", "/api/memories/{ref:path}", api.get),
    ("DELETE", "/api/memories/{ref:path}", api.forget),
    ("GET", "/{anything:path}", _nowhere),
]


def application(viewer: Viewer, port: int) -> Guard:
    for name in TEMPLATES.list_templates():  # so that no request waits for one to compile
        TEMPLATES.get_template(name)
    routes = [
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        Route("/api/version", lambda request: api.reply(viewer.version())),
        *(_route(viewer, *route) for route in _ROUTES),
    ]
    return Guard(Starlette(routes=routes), viewer.token, port)


def _route(viewer: Viewer, method: str, path: str, view: View) -> Route:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(_answer, viewer, view, request, await request.body())

    return Route(path, endpoint, methods=[method], max_body_size=MAX_BODY_BYTES)


def _answer(viewer: Viewer, view: View, request: Request, body: bytes) -> Response:
    store, visit = viewer.store(), None
    try:
        with store.one_look():
            return view(visit := Visit(viewer, store, request, body))
    except GitmemError as error:
        status, message = status_of(error), str(error)
    except (OSError, sqlite3.Error) as error:
        status, message = 500, f"{error}; run `gitmem doctor`."
    except Exception as error:
        store.home.log(traceback.format_exc())
        status, message = 500, f"Unexpected {type(error).__name__}; please report it with {store.home.log_file}."
    if request.scope["path"].startswith("/api/"):
        return api.reply({"error": message}, status)
    return visit.show("error", status, message=message) if visit else PlainTextResponse(message, status)
