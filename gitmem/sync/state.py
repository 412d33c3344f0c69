"""What this machine remembers about syncing each store."""

from typing import Any, NamedTuple

from gitmem.store.access import Access


class State(NamedTuple):
    automatic: bool = False  # The remote came from `init --remote` or `team join`.
    tried: float = 0
    succeeded: float = 0
    head: str = ""  # after the last success
    failures: int = 0  # in a row
    failing_since: float = 0
    error: str = ""
    remote_holds_purged: bool = False
    may_rewrite_remote: bool = False


def load(access: Access, name: str) -> State:
    return State(**access.database.get(f"sync:{name}", {}))


def update(access: Access, name: str, **fields: Any) -> None:
    with access.database.transaction():
        access.database.put(f"sync:{name}", load(access, name)._replace(**fields)._asdict())


def drop(access: Access, name: str) -> None:
    access.database.put(f"sync:{name}", None)
