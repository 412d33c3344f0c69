"""Wiring agent hosts."""

from gitmem.api.verbs import Verbs


class Hosts(Verbs):
    pass
