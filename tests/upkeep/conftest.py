import pytest


@pytest.fixture
def mine(store):
    """The user's own store, in a first session."""
    return store.acting(source="claude-code", session="s1")


@pytest.fixture
def shop(gitmem):
    return gitmem.project


@pytest.fixture
def run_git(gitmem):
    return lambda folder, *arguments: gitmem.git(*arguments, cwd=folder)
