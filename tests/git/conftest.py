import pytest

from gitmem.git.repository import Repository


@pytest.fixture(autouse=True)
def gitconfig(tmp_path, monkeypatch):
    """The user's global git settings, empty at first."""
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in ("XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path / ".gitconfig"


@pytest.fixture
def create(tmp_path):
    return lambda name="store", kind="personal": Repository.create(tmp_path / name, kind)


@pytest.fixture
def repository(create):
    return create()
