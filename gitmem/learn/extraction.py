"""The former names of `distill` and `extractor`, until their last users have moved."""

from gitmem.learn.distill import state
from gitmem.learn.extractor import command_of

__all__ = ["command_of", "state"]
