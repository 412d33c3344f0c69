"""Knowing gitmem's own words when they come back, so that what was recalled is never learned again."""

import re

_ECHO = re.compile(r"<(gitmem-(?:recall|rules))\b.*?(?:</\1>|\Z)", re.DOTALL)


def without_echo(text: str) -> str:
    return _ECHO.sub("", text)
