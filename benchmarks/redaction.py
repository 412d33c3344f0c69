"""What redaction misses among generated secrets, and what it changes in real sessions.

python benchmarks/redaction.py [DATA_FOLDER] [--show]
"""

import json
import lzma
import random
import string
import sys
import tarfile
import time
from collections import Counter
from pathlib import Path

from gitmem.redact import find, redact

SAMPLES = 500
ALNUM = string.ascii_letters + string.digits
ALPHABETS = {
    "letters and digits": ALNUM,
    "with !@#$%^&*": ALNUM + "!@#$%^&*",
    "with any sign": ALNUM + "!#$%&()*+,-./:;<=>?@[]^_{|}~",
    "base64": ALNUM + "+/",
    "hex": "0123456789abcdef",
}
FORMS = ["DB_PASSWORD=…", "export DB_PASSWORD_PROD='…'", "password: …", '{"password": "…"}', "SMTP_PASS=… ./run"]


def survives(secret, text):
    """Any five characters in a row count."""
    return any(secret[at : at + 5] in text for at in range(len(secret) - 4))


def misses(show):
    chance = random.Random(1)
    print(f"Passwords of 10 to 32 characters that survive in part, of {SAMPLES} each")
    print(" " * 20, *(f"{form:>30}" for form in FORMS))
    for name, alphabet in ALPHABETS.items():
        shares = []
        for form in FORMS:
            secrets = ["".join(chance.choices(alphabet, k=chance.randint(10, 32))) for _ in range(SAMPLES)]
            kept = [left for secret in secrets if survives(secret, left := redact(form.replace("…", secret)))]
            shares.append(f"{len(kept) / SAMPLES:30.1%}")
            if show:
                print(*kept[:4], sep="\n", end="\n" if kept else "", file=sys.stderr)
        print(f"{name:20}", *shares)


def strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings(item)


def session_texts(data):
    with lzma.open(data / "sessions/turns.jsonl.xz", "rt") as rows:
        return {turn[part] or "" for turn in map(json.loads, rows) for part in ("prompt", "answer")}


def transcript_texts(data):
    with tarfile.open(data / "coding/transcripts.tar.xz") as archive:
        files = (archive.extractfile(member) for member in archive if member.name.endswith(".jsonl"))
        rows = (json.loads(line) for file in files for line in file if line.startswith(b"{"))
        return {text for row in rows for text in strings(row.get("message"))}


def alarms(name, texts, show):
    """Whether an alarm is false takes a reader; `--show` prints the lines."""
    start = time.process_time()
    flagged = [(text, finding) for text in texts if (finding := find(text))]
    seconds, megabytes = time.process_time() - start, sum(map(len, texts)) / 1e6
    print(f"{name}: {len(flagged)} of {len(texts):,} texts changed, at {megabytes / seconds:.0f} MB/s")
    print("  ", dict(Counter(finding.kind for _, finding in flagged)))
    if show:
        lines = {line for text, _ in flagged for line in set(text.splitlines()) - set(redact(text).splitlines())}
        for line in sorted(line for line in lines if find(line)):
            at = max(redact(line).find("[redacted]") - 40, 0)
            print("     ", line[at : at + 110].strip())


if __name__ == "__main__":
    show = "--show" in sys.argv
    misses(show)
    for folder in (Path(argument) for argument in sys.argv[1:] if argument != "--show"):
        alarms("Sessions", session_texts(folder), show)
        alarms("Coding transcripts", transcript_texts(folder), show)
