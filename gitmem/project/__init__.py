"""Which project a folder belongs to, found by reading `.git`."""

from gitmem.project.exclusion import is_excluded
from gitmem.project.folders import Project, holds_repositories, locate, working_in
from gitmem.project.refs import branch, default_branch
from gitmem.project.remotes import parse_remote

__all__ = [
    "Project",
    "branch",
    "default_branch",
    "holds_repositories",
    "is_excluded",
    "locate",
    "parse_remote",
    "working_in",
]
