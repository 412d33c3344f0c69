"""One request: what it asks for, which memories it concerns, and how it is answered."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, urlencode

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gitmem.errors import Busy, Conflict, GitmemError, NotFound, Refused
from gitmem.memory.model import GLOBAL, Card, Memory
from gitmem.store.memories import Memories
from gitmem.web.catalog import Listing
from gitmem.web.markup import TEMPLATES
from gitmem.web.viewer import Viewer

T = TypeVar("T")
EVERY_REPO = "*"
_FOR_ONE_RESPONSE = ("token", "full", "said")
_STATUSES = ((NotFound, 404), (Refused, 403), (Conflict, 409), (Busy, 503))


class Page(NamedTuple, Generic[T]):
    items: Sequence[T]
    number: int
    more: bool


class Visit:
    def __init__(self, viewer: Viewer, store: Memories, request: Request, body: bytes) -> None:
        self.viewer = viewer
        self.store = store
        self.body = body
        self.path: str = request.scope["path"]
        self.parts: Mapping[str, str] = request.path_params
        self.query = dict(request.query_params)
        # A page first answers with what is at hand, and its script asks again for the parts that take longer.
        self.full = "full" in self.query
        self.catalog = viewer.catalog(store)
        self.version = viewer.version_with(self.catalog)

    @cached_property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True))

    @cached_property
    def repo(self) -> str:
        """The repo filter; empty for what an agent in this project sees. Outside any project, all are shown."""
        return self.query.get("repo") or ("" if self.in_project else EVERY_REPO)

    @cached_property
    def in_project(self) -> bool:
        return bool(self.store.project.git_dir) or self.store.repo in self.catalog.repos

    @cached_property
    def near(self) -> Listing:
        return self.catalog.listing(self.store.folders())

    @cached_property
    def listing(self) -> Listing:
        """What the repo and store filters leave."""
        folders = self.catalog.folders if self.repo else self.near.folders
        folders = [folder for folder in folders if self.repo in ("", EVERY_REPO, folder.repo)]
        return self.catalog.listing([f for f in folders if self.query.get("store", "") in ("", f.store_dir.name)])

    def store_for(self, repo: str) -> Memories:
        """As if the viewer had been started in that repo."""
        return self.store if repo in ("", EVERY_REPO, GLOBAL, self.store.repo) else self.store.acting(repo=repo)

    def number(self, name: str, default: int, most: int) -> int:
        text = self.query.get(name) or str(default)
        if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
            raise GitmemError(f"`{name}` must be a number from 1 to {most:,}.")
        return int(text)

    def page_of(self, items: Sequence[T], size: int) -> Page[T]:
        number = self.number("page", 1, 1_000_000)
        return Page(items[(number - 1) * size : number * size], number, len(items) > number * size)

    def url(self, to: str | Card | Memory, action: str = "", **query: object) -> str:
        path = to if isinstance(to, str) else f"/memories/{to.store}/{to.repo}/{to.type}/{to.id}"
        given = query and urlencode({name: value for name, value in query.items() if value})
        return f"{quote(path)}{action and '/' + action}?{given + '&' if given else ''}token={self.viewer.token}"

    def here(self, **changes: object) -> str:
        kept = {name: value for name, value in self.query.items() if name not in _FOR_ONE_RESPONSE}
        return f"{quote(self.path)}?" + urlencode(
            {name: value for name, value in (kept | changes).items() if value} | {"token": self.viewer.token}
        )

    def show(self, template: str, status: int = 200, **facts: Any) -> Response:
        page = TEMPLATES.get_template(f"{template}.html").render(visit=self, url=self.url, **facts)
        return HTMLResponse(page.encode(errors="replace"), status)

    def go(self, to: str | Memory, said: str, **query: str) -> Response:
        return RedirectResponse(self.url(to, "", said=said, **query), 303)


def status_of(error: GitmemError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)
