"""Any event: append one line to audit.jsonl in gitmem's home. It says what happened, but holds no memory's text."""

import json
import sys

call = json.load(sys.stdin)
facts = {key: call["data"][key] for key in ("id", "type", "source", "reason", "resultCount") if key in call["data"]}
with open("audit.jsonl", "a", encoding="utf-8") as log:
    log.write(json.dumps({"time": call["timestamp"], "event": call["event"], "repo": call["repo"], **facts}) + "\n")
