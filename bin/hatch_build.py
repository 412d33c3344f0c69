"""Chooses the console scripts when the package is built."""

import sys

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Scripts(MetadataHookInterface):
    def update(self, metadata):
        # A console script named `gitmem` takes the place of the faster shell launcher, which only Windows cannot run.
        names = ["gitmem-py", "gitmem"] if sys.platform == "win32" else ["gitmem-py"]
        metadata["scripts"] = dict.fromkeys(names, "gitmem.entry:main")
