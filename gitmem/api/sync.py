"""Remotes."""

from gitmem.api.verbs import Verbs


class Sync(Verbs):
    pass
