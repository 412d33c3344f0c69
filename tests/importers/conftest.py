import pytest

from gitmem.capture.notes.base import Tally
from gitmem.importers.run import import_sources
from gitmem.importers.sources import Finder


@pytest.fixture
def take(store):
    """Import a path, or with none whatever is on the machine."""

    def run(path=None, **caller):
        acting, tally, read = store.acting(**caller), Tally(), []
        sources = Finder(acting, tally).under(path) if path else Finder(acting, tally).on_machine()
        import_sources(acting, sources, tally, read.append)
        assert tally.errors or sum(read) == sum(source.size for source in sources)
        return tally

    return run


@pytest.fixture
def save(gitmem):
    """Write a file under the user's home."""

    def write(name, data):
        path = gitmem.user_home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return path

    return write
