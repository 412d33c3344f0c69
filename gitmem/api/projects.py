"""Which repo a folder belongs to."""

from gitmem.api.verbs import Verbs


class Projects(Verbs):
    pass
