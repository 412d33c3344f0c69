"""preForget: keep pinned and important memories, unless the reason says `really`."""

import json
import sys

data = json.load(sys.stdin)["data"]
memory = data["memory"]
if (memory["pinned"] or memory["importance"] >= 0.8) and "really" not in (data["reason"] or "").lower().split():
    sys.exit(f"{memory['id']} is important; to forget it, put the word `really` in --reason.")
