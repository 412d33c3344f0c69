"""Writing rules into a project."""

from gitmem.api.verbs import Verbs


class Exports(Verbs):
    pass
