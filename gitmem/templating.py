"""The files under `templates/`, which sit inside the package once installed and beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates/store").is_dir() else _PACKAGE.parent / "templates"


def template(name: str) -> str:
    return (TEMPLATES / name).read_text(encoding="utf-8")
