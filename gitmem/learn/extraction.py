"""The former names of `distill` and `extractor`, until their last users have moved."""

from typing import Any

from gitmem.learn.distill import run_pending, state
from gitmem.learn.extractor import command_of

__all__ = ["command_of", "consider", "run_pending", "state"]


def consider(*_: Any, **__: Any) -> None:
    pass
