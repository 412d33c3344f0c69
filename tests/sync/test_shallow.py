"""Clones without their early history, as CI jobs and dev containers have."""

import shutil
from pathlib import Path

import pytest

from gitmem.errors import GitmemError
from tests.git.helpers import git


@pytest.fixture
def source(world):
    machine = world.machine()
    machine.store.remember("Prices are in cents")
    machine.store.acting(session="s1").remember("Deploy on Fridays")
    machine.sync()
    return machine


def shallow_machine(world):
    store = world.folder / f"home{len(world.machines)}/store"
    git(world.folder, "clone", "--depth=1", "--branch=main", Path(world.remote).as_uri(), store)
    return world.machine(connected=False)


def purge(machine, ref):
    machine.api.history.purge(machine.api.history.plan_purge(ref))


def test_the_oldest_commit_is_not_taken_to_have_added_every_memory(world, source):
    job = shallow_machine(world)
    with pytest.raises(GitmemError, match="unshallow"):
        job.api.history.undo(job.git("rev-parse", "HEAD"))
    with pytest.raises(GitmemError, match="unshallow"):
        job.api.history.undo_session("s1")
    job.store.remember("A mistake")
    job.api.history.undo()
    assert job.texts() == source.texts()


def test_a_secret_that_no_commit_quotes_can_be_purged(world, source):
    job = shallow_machine(world)
    secret = job.store.remember("The vault opens with the blue key", secret=True)
    purge(job, secret.id)
    assert not secret.path.exists()


def test_a_purge_of_what_it_never_had_does_not_stop_it(world, source):
    source.store.forget(id := source.store.remember("The vault opens with the blue key").id)
    source.sync()
    job = shallow_machine(world)
    source.store.remember("Lint first")
    purge(source, id)
    source.api.sync.rewrite_remote()

    job.sync()

    assert job.git("rev-parse", "HEAD") == source.git("rev-parse", "HEAD")


def test_a_remote_that_was_started_afresh_takes_nothing_away(world, source):
    job = shallow_machine(world)
    source.store.remember("Lint first")
    source.sync()
    job.sync()
    shutil.rmtree(world.remote)
    world.bare("remote")
    world.machine()

    with pytest.raises(GitmemError, match="shallow clone"):
        job.sync()
    assert job.texts() == source.texts()
