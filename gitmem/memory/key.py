"""Where a memory lies in its store: `memories/<repo>/<type>/<id>.md`."""

from typing import NamedTuple, Self


class Key(NamedTuple):
    repo: str
    type: str
    id: str

    @classmethod
    def of(cls, path: str) -> Self:
        """Any path under `memories/`. For a file that lies too high or too deep, `type` is empty or holds slashes."""
        repo, _, rest = path.removeprefix("memories/").partition("/")
        type, _, name = rest.rpartition("/")
        return cls(repo, type, name.removesuffix(".md"))

    @property
    def path(self) -> str:
        return f"memories/{self.repo}/{self.type}/{self.id}.md"
