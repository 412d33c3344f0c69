"""Distilling past sessions."""

from gitmem.api.verbs import Verbs, verb
from gitmem.learn import extractor
from gitmem.learn.distill import Batch, plan, read, state

__all__ = ["Batch", "Learning"]


class Learning(Verbs):
    plan = verb(plan)
    distill = verb(read)
    state = verb(state)
    program = verb(extractor.chosen)
    command = staticmethod(extractor.command_of)
