import tempfile
import time
from pathlib import Path

import pytest

from gitmem.index.model import DEFAULT_MODEL, Model
from gitmem.index.repo_index import RepoIndex
from gitmem.index.sections import Document
from gitmem.memory import markdown
from gitmem.search import ranking, syntax
from gitmem.search.query import Query
from gitmem.text import timestamp


class Notes:
    """A folder of memory files and its index."""

    def __init__(self, root: Path, repo="shop"):
        self.root, self.repo, self.prompts, self.model = root, repo, {}, None
        self.cache = root / f"cache-{repo}"
        self.index = self.reopened()

    def reopened(self):
        return RepoIndex(self.cache, self.load)

    def rebuilt(self):
        index = RepoIndex(Path(tempfile.mkdtemp(dir=self.root)), self.load)
        index.update((key, stamp, self.load(key)) for key, stamp in self.on_disk().items())
        return index

    def on_disk(self):
        paths = sorted(self.root.glob(f"memories/{self.repo}/*/*.md"))
        return {path.relative_to(self.root).as_posix(): (path.stat().st_mtime_ns,) for path in paths}

    def load(self, key):
        path = self.root / key
        return Document(markdown.parse(path.read_bytes(), key), self.prompts) if path.exists() else None

    def key(self, id, type="fact"):
        return f"memories/{self.repo}/{type}/{id}.md"

    def write(self, id, content, type="fact", days_old=0, **fields):
        fields.setdefault("created", timestamp(time.time() - days_old * 86400) if days_old else "2026-01-05")
        path = self.root / (key := self.key(id, type))
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("---\n" + "".join(f"{k}: {v}\n" for k, v in fields.items()) + f"---\n{content}\n", "utf-8")
        self.index.update([(key, (path.stat().st_mtime_ns,), self.load(key))])
        return self.load(key).memory

    def write_all(self, **contents):
        for id, content in contents.items():
            self.write(id, content)

    def remove(self, id):
        (self.root / self.key(id)).unlink(missing_ok=True)
        self.index.update([(self.key(id), None, None)])

    def matches(self, text, **options):
        if self.model:
            assert self.index.embed(self.model, lambda: False) == 0
        query = Query(text, **options)
        return ranking.search([self.index], query if query.strict else syntax.parsed(query), self.model)

    def find(self, text, **options):
        return [match.card.id for match in self.matches(text, **options)]


@pytest.fixture
def notes(tmp_path):
    return Notes(tmp_path)


@pytest.fixture
def other_notes(tmp_path):
    return Notes(tmp_path, "_global")


@pytest.fixture(scope="session")
def model():
    return Model.load(DEFAULT_MODEL) or pytest.skip("needs the `semantic` extra and its model")


@pytest.fixture
def rules(notes):
    notes.write_all(
        pnpm="Use pnpm, never npm, to add packages",
        port="Staging listens on port 8443",
        cents="Prices are stored as integer cents",
        commits="Commit messages follow Conventional Commits",
        vitest="Run the tests with vitest --run",
        migrations="Never edit migrations that have been merged",
    )
    return notes
