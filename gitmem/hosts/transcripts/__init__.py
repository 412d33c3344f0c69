"""Past and running sessions as events, from each host's own transcript format."""

from gitmem.hosts.transcripts.reader import Reader, detect

__all__ = ["Reader", "detect"]
