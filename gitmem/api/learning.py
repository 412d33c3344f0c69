"""Distilling past sessions."""

from gitmem.api.verbs import Verbs


class Learning(Verbs):
    pass
