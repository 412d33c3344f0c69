"""Joining teams, sharing, and accepting what others changed."""

from gitmem.api.verbs import Verbs


class Teams(Verbs):
    pass
