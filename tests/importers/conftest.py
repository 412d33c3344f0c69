import pytest

from gitmem.api.imports import Imports, Tally


@pytest.fixture
def take(store):
    """Import a path, or with none whatever is on the machine."""

    def run(path=None, **caller):
        imports, tally, read = Imports(store.acting(**caller)), Tally(), []
        sources = imports.find(tally, [path] if path else None)
        imports.run(tally, sources, read.append)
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
