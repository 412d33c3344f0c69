import pytest

from tests.kit import Machine
from tests.web.viewing import viewer


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    """One viewer for a whole file, since each costs a second; every test brings memories of its own."""
    machine = Machine(tmp_path_factory.mktemp("web"))
    try:
        with viewer(machine) as running:
            yield running
    finally:
        machine.stop()
