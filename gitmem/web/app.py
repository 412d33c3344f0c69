"""The routes, and the one place where an error becomes a page or a JSON object."""

import sqlite3
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from gitmem.errors import GitmemError, NotFound
from gitmem.web import actions, api
from gitmem.web.guard import Guard
from gitmem.web.viewer import Viewer
from gitmem.web.views import changing, editing, lists, memory, overview, review, selected, sessions
from gitmem.web.visit import Visit, status_of

View = Callable[[Visit], Response]
MAX_BODY_BYTES = 16 * 1024 * 1024  # the longest memory, in any script, percent-encoded
_MEMORY = "/memories/{store}/{repo}/{type}/{id}"


def _nowhere(visit: Visit) -> Response:
    raise NotFound("There is nothing at this address; check its spelling.")


_PAGES: dict[str, View] = {
    "/": lists.memories,
    "/forgotten": lists.forgotten,
    "/new": editing.blank,
    "/memories/{ref}": memory.by_ref,
    _MEMORY: memory.show,
    f"{_MEMORY}/edit": editing.form,
    "/sessions": sessions.timeline,
    "/sessions/{id:path}": sessions.show,
    "/review": review.queue,
    "/overview": overview.show,
}
_ACTIONS: dict[str, actions.Action] = {
    "/new": editing.create,
    f"{_MEMORY}/edit": editing.save,
    f"{_MEMORY}/pin": changing.pin,
    f"{_MEMORY}/enforce": changing.enforce,
    f"{_MEMORY}/share": changing.share,
    f"{_MEMORY}/mute": changing.mute,
    f"{_MEMORY}/noise": changing.noise,
    f"{_MEMORY}/forget": changing.forget,
    f"{_MEMORY}/restore": changing.restore,
    "/selected": selected.change,
    "/sessions/{id:path}/noise": sessions.noise,
    "/sessions/{id:path}/undo": sessions.undo,
    "/decide": review.decide,
    "/accept": review.accept_all,
    "/undo": actions.undo,
}
_JSON: list[tuple[str, str, View]] = [
    ("GET", "/api/review", review.count),
    ("GET", "/api/search", api.search),
    ("POST", "/api/memories", api.remember),
    ("GET", "/api/memories/{ref:path}", api.get),
    ("DELETE", "/api/memories/{ref:path}", api.forget),
]


def application(viewer: Viewer, port: int) -> Guard:
    routes = [
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
        Route("/api/version", lambda request: api.reply(viewer.version())),
        *(_route(viewer, "GET", path, view) for path, view in _PAGES.items()),
        *(_route(viewer, "POST", path, partial(actions.run, action)) for path, action in _ACTIONS.items()),
        *(_route(viewer, *route) for route in _JSON),
        _route(viewer, "GET", "/{anything:path}", _nowhere),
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
