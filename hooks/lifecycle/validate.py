"""preStore: refuse memories that are too short to mean anything, or that hold a card number."""

import json
import re
import sys

content = json.load(sys.stdin)["data"]["content"]  # Empty for a secret memory.
if content and len(content.split()) < 3:
    sys.exit("A memory needs at least three words.")
if re.search(r"\b\d{4}([ -]\d{4}){3}\b", content):
    sys.exit("That looks like a card number.")
