"""Bringing in transcripts, rules files and notes."""

from gitmem.api.verbs import Verbs


class Imports(Verbs):
    pass
