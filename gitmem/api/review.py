"""What waits for a person."""

from gitmem.api.verbs import Verbs


class Review(Verbs):
    pass
