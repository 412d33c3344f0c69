"""One request: what it asks for, which memories it concerns, and how it is answered."""

import math
import secrets
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar, cast
from urllib.parse import parse_qsl, quote, urlencode

from starlette.datastructures import ImmutableMultiDict
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from gitmem.api import Store
from gitmem.api.browsing import Place
from gitmem.errors import Busy, Conflict, GitmemError, NotFound, Refused
from gitmem.memory.model import GLOBAL, PERSONAL, Card, Memory
from gitmem.web.markup import TEMPLATES
from gitmem.web.viewer import Viewer

T = TypeVar("T")
EVERY_REPO = "*"
LISTS = {"/": "Memories", "/forgotten": "Forgotten", "/sessions": "Sessions", "/review": "Review"}
_FOR_ONE_RESPONSE = ("token", "full", "done")
_STATUSES = ((NotFound, 404), (Refused, 403), (Conflict, 409), (Busy, 503))


class Page(NamedTuple, Generic[T]):
    items: Sequence[T]
    number: int
    more: bool
    total: int  # on all pages


class Visit:
    def __init__(self, viewer: Viewer, store: Store, request: Request, body: bytes) -> None:
        self.viewer = viewer
        self.store = store
        self.body = body
        self.path: str = request.scope["path"]
        self.parts: Mapping[str, str] = request.path_params
        self.query = dict(request.query_params)
        self.text = self.query.get("q", "").strip()  # what is searched for
        # A page first answers with what is at hand, and its script asks again for the parts that take longer.
        self.full = "full" in self.query
        self.version = viewer.version()
        self.everywhere = store.browsing.places(everywhere=True)
        self.once = secrets.token_hex(8)  # in each of this page's forms, so that one sent twice is known

    @cached_property
    def form(self) -> ImmutableMultiDict[str, str]:
        return ImmutableMultiDict(parse_qsl(self.body.decode(errors="replace"), keep_blank_values=True))

    @cached_property
    def repo(self) -> str:
        """The repo filter; empty for what an agent in this project sees. Outside any project, all are shown."""
        return self.query.get("repo") or ("" if self.in_project else EVERY_REPO)

    @cached_property
    def in_project(self) -> bool:
        root = self.store.project_root
        return bool(root and (root / ".git").exists()) or self.store.repo in self.repos

    @cached_property
    def repos(self) -> list[str]:
        return sorted({place.repo for place, size in self.everywhere.items() if size})

    @cached_property
    def places(self) -> list[Place]:
        """What the repo and store filters leave."""
        places = self.everywhere if self.repo else self.store.browsing.places()
        chosen = (place for place in places if self.repo in ("", EVERY_REPO, place.repo))
        return [place for place in chosen if self.query.get("store", "") in ("", place.store)]

    @property
    def cards(self) -> list[Card]:
        """Of those places, the newest first."""
        return self.kept(tuple(self.places), lambda: self.store.browsing.cards(self.places))

    def from_cards(self, make: Callable[[list[Card]], T]) -> T:
        return self.kept((make, *self.places), lambda: make(self.cards))

    def kept(self, key: Hashable, make: Callable[[], T]) -> T:
        """Going through every card would be most of a request, so it is done again only once a file has changed."""
        version, value = self.viewer.kept.get(key, (None, None))
        if version != self.version["files"]:
            value = make()
            self.viewer.kept[key] = self.version["files"], value
        return cast(T, value)

    def store_for(self, repo: str) -> Store:
        """As if the viewer had been started in that repo."""
        teams = (place.repo for place in self.store.browsing.places() if place.store != PERSONAL)
        return self.store if repo in ("", EVERY_REPO, GLOBAL, self.store.repo, *teams) else self.store.acting(repo=repo)

    def number(self, name: str, default: int, most: int) -> int:
        text = self.query.get(name) or str(default)
        if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
            raise GitmemError(f"`{name}` must be a number from 1 to {most:,}.")
        return int(text)

    def page_of(self, items: Sequence[T], size: int) -> Page[T]:
        """The last one, if an action has emptied the page that was asked for."""
        number = min(self.number("page", 1, 1_000_000), math.ceil(len(items) / size) or 1)
        return Page(items[(number - 1) * size : number * size], number, len(items) > number * size, len(items))

    @cached_property
    def back(self) -> str:
        """The list that the user is on or came from, with its filters and page."""
        if given := self.query.get("back"):
            return given if given.partition("?")[0] in LISTS else ""
        return self.here() if self.path in LISTS else ""

    def address(self, to: str | Card | Memory, action: str = "", **query: object) -> str:
        """Without the token. It keeps the repo filter and the way back."""
        path = to if isinstance(to, str) else f"/memories/{to.store}/{to.repo}/{to.type}/{to.id}"
        kept = {"repo": self.query.get("repo"), "back": "" if path in LISTS else self.back}
        return _address(f"{path}/{action}" if action else path, kept | query)

    def here(self, path: str = "", **changes: object) -> str:
        """This address, or another with the same filters."""
        kept = {name: value for name, value in self.query.items() if name not in _FOR_ONE_RESPONSE}
        return _address(path or self.path, kept | changes)

    def signed(self, address: str) -> str:
        return f"{address}{'&' if '?' in address else '?'}token={self.viewer.token}"

    def url(self, to: str | Card | Memory, action: str = "", **query: object) -> str:
        return self.signed(self.address(to, action, **query))

    def show(self, template: str, status: int = 200, **facts: Any) -> Response:
        page = TEMPLATES.get_template(f"{template}.html").render(visit=self, url=self.url, LISTS=LISTS, **facts)
        return HTMLResponse(page.encode(errors="replace"), status)

    def go(self, to: str | Card | Memory, action: str = "", **query: object) -> Response:
        return RedirectResponse(self.url(to, action, **query), 303)


def status_of(error: GitmemError) -> int:
    return next((status for kind, status in _STATUSES if isinstance(error, kind)), 400)


def _address(path: str, query: Mapping[str, object]) -> str:
    given = urlencode({name: value for name, value in query.items() if value})
    return f"{quote(path)}?{given}" if given else quote(path)
