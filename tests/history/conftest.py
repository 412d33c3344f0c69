from tests.sync.machines import world  # noqa: F401
