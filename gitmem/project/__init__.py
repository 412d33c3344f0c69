"""Which project a folder belongs to, found by reading `.git`."""

from gitmem.project.exclusion import is_excluded
from gitmem.project.folders import DEFAULT, Project, locate, working_in
from gitmem.project.refs import branch, default_branch
from gitmem.project.remotes import parse_remote

__all__ = ["DEFAULT", "Project", "branch", "default_branch", "is_excluded", "locate", "parse_remote", "working_in"]
