"""Wiring gitmem into agent hosts as a guest in their files, and taking it out again."""

from gitmem.install.checks import Probe, Status, is_present, status, wired
from gitmem.install.manifest import Target
from gitmem.install.plan import Plan
from gitmem.install.targets import NAMES, host_named

__all__ = ["NAMES", "Plan", "Probe", "Status", "Target", "host_named", "is_present", "status", "wired"]
