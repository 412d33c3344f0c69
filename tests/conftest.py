import pytest

from tests.kit import Agent, Machine


@pytest.fixture
def machines(tmp_path):
    """Makes machines, each with its own HOME, and stops their workers afterwards."""
    made = []

    def make(name="home", **env):
        made.append(Machine(tmp_path / name, **env))
        return made[-1]

    yield make
    for machine in made:
        machine.stop()
    # A hook that crashed prints nothing, and so would pass for one that chose to say nothing.
    for machine in made:
        assert machine.may_crash or "Traceback" not in machine.log(), machine.log()


@pytest.fixture
def gitmem(machines):
    """A machine with default settings, but for the model. Call it to run a command."""
    return machines()


@pytest.fixture(params=["worker", "no worker"])
def either(request, machines):
    return machines(GITMEM_WORKER="1" if request.param == "worker" else "0")


@pytest.fixture
def store(gitmem):
    """The layer beneath `Store`, in this process, on the same machine and project as `gitmem`."""
    with gitmem.memories() as opened:
        yield opened


@pytest.fixture
def agent(gitmem):
    return Agent(gitmem)
