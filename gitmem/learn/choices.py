"""Well-known alternatives. Naming one marks a remark as a lasting choice, and choosing one drops its rivals."""

import re


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# A project uses one from each line for a given purpose.
_EXCLUSIVE = """npm pnpm yarn bun
pip uv poetry pipenv pdm conda
jest vitest mocha jasmine
pytest unittest
tabs spaces
maven gradle
webpack vite rollup parcel
black ruff yapf
prettier biome
mypy pyright
docker podman
camelcase snake_case kebab-case pascalcase
rebase merge
british american"""
# These also compete, but often serve side by side.
_RIVALS = """postgres postgresql mysql mariadb sqlite mongodb redis dynamodb
react vue svelte angular
django flask fastapi express rails
typescript javascript python rust java kotlin
playwright cypress selenium
bash zsh fish powershell
vim neovim emacs vscode
aws gcp azure
eslint pylint flake8"""
# The two ends of one scale.
_OPPOSITES = """short shorter brief concise terse / long longer detailed verbose
small smaller / large larger big bigger
single / double
dark / light
absolute / relative
named / default
formal / informal casual
sync synchronous / async asynchronous
uppercase / lowercase"""

EXCLUSIVE = [word_set(line) for line in _EXCLUSIVE.split("\n")]
RIVALS = EXCLUSIVE + [word_set(line) for line in _RIVALS.split("\n")]
OPPOSITES = [tuple(map(word_set, line.split("/"))) for line in _OPPOSITES.split("\n")]
# What these tools are for anyway: "use npm for installs" reaches no less far than "use npm".
PURPOSES = word_set("""
    install package dependency manager management run command indent format formatter
""")
_NAMES = frozenset().union(*RIVALS)
# Names that a capital would misspell.
LOWER_CASE = _NAMES | word_set("cargo curl gh git go helm kubectl main make master node npx origin ssh sudo terraform")


def names_a_tool(text: str) -> bool:
    return bool(alternatives(text))


def alternatives(text: str) -> list[str]:
    """Every tool that the text names, with its rivals."""
    named = _NAMES.intersection(re.findall(r"[\w-]+", text.lower()))
    return sorted(name for family in RIVALS if family & named for name in family)
