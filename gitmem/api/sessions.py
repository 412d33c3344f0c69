"""What was captured."""

from gitmem.api.verbs import Verbs


class Sessions(Verbs):
    pass
