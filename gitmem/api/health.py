"""What `status` and `doctor` look at."""

from gitmem.api.verbs import Verbs


class Health(Verbs):
    pass
