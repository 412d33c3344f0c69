"""The index and the model."""

from gitmem.api.verbs import Verbs


class Indexing(Verbs):
    pass
