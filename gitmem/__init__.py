"""Long-term memory for AI coding agents, kept as Markdown in git."""

__version__ = "0.2.0"
__all__ = ["GitmemError", "Hit", "Memory", "Store"]

# Every hook imports this file, so it imports nothing, not even `typing`, until a name is used.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from gitmem.api import GitmemError, Hit, Memory, Store


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'gitmem' has no attribute {name!r}")
    import gitmem.api

    return getattr(gitmem.api, name)
