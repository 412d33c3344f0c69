"""Log, diff, undo and purge."""

from gitmem.api.verbs import Verbs


class History(Verbs):
    pass
