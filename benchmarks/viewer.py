"""How long each view of `gitmem web` takes to answer, beside a static file from the same server.

`python benchmarks/viewer.py`, run in a project, measures the store that the environment names. It changes no memory.
"""

import html
import os
import re
import statistics
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import quote, urlsplit

from gitmem.program import executable

STATIC = "static file"
LATER = ", later parts"  # marks what a page's script fetches once the page is shown
_SLOW_ROUNDS = 5


class Client:
    def __init__(self, url: str) -> None:
        address = urlsplit(url)
        self.connection = HTTPConnection(address.netloc, timeout=600)
        self._headers = {"Authorization": f"Bearer {address.query.removeprefix('token=')}"}

    def get(self, path: str) -> str:
        self.connection.request("GET", path, headers=self._headers)
        response = self.connection.getresponse()
        body = response.read().decode()
        if response.status == 303:
            return self.get(response.headers["location"])
        if response.status != 200:
            raise RuntimeError(f"{path} answered {response.status}: {body[-500:]}")
        return body

    def seconds(self, path: str) -> float:
        start = time.perf_counter()
        self.get(path)
        return time.perf_counter() - start

    def listed(self, path: str) -> list[tuple[str, str]]:
        """The address and title of each entry of a list."""
        links = re.findall(r'data-stop href="([^"?]+)[^"]*">(.*?)</a>', self.get(path))
        return [(link, html.unescape(re.sub("<.*?>", "", title))) for link, title in links]


def measure(env: Mapping[str, str], project: Path, rounds: int = 40) -> dict[str, list[float]]:
    """Seconds for each request, by view, on one kept-alive connection; `STATIC` is the yardstick.

    Views take turns, so that a busy moment falls on all alike. No query, memory or later page is asked for twice.
    """
    with _viewer(env, project) as client:
        views = _views(client, rounds)
        samples: dict[str, list[float]] = {name: [] for name in views}
        for name in [name for name in views if name.endswith(LATER)]:
            samples[name] = [client.seconds(path) for path in views.pop(name)[:_SLOW_ROUNDS]]
        for turn in range(rounds):
            for name, paths in views.items():
                samples[name].append(client.seconds(paths[turn % len(paths)]))
        return samples


def _views(client: Client, rounds: int) -> dict[str, list[str]]:
    memories = [entry for page in range(1, rounds + 1) for entry in client.listed(f"/?page={page * 3}")[:3]]
    memories = memories or client.listed("/")
    links, titles = [link for link, _ in memories], [title for _, title in memories]
    queries = [quote(" ".join(title.split()[:3])) for title in titles]
    sessions = [link for page in range(1, 6) for link, _ in client.listed(f"/sessions?page={page}")]
    views = {
        STATIC: ["/static/base.css"],
        "list": ["/"],
        "list, a page not seen before": [f"/?page={page * 3 + 1}" for page in range(1, rounds + 1)],
        "search": [f"/?q={query}" for query in queries[::3]],
        "memory": links[::3],
        "edit": [f"{link}/edit" for link in links[1::3]],
        "sessions": ["/sessions"],
        "session": sessions,
        "review": ["/review"],
        "overview": ["/overview"],
        "forgotten": ["/forgotten"],
        "JSON get": [f"/api/memories/{link.rpartition('/')[2]}" for link in links[2::3]],
        "JSON search": [f"/api/search?q={query}" for query in queries[1::3]],
    }
    views["memory" + LATER] = [f"{link}?full=1" for link in links[1::3]]
    views["review" + LATER] = ["/review?full=1"] * _SLOW_ROUNDS
    return {name: paths for name, paths in views.items() if paths}


@contextmanager
def _viewer(env: Mapping[str, str], project: Path) -> Iterator[Client]:
    command = [str(executable()), "web", "--no-browser"]
    with subprocess.Popen(command, env=env, cwd=project, stdout=subprocess.PIPE, text=True) as server:
        try:
            client = Client(server.stdout.readline().strip())
            with closing(client.connection):
                yield client
        finally:
            server.terminate()


if __name__ == "__main__":
    results = measure(os.environ, Path.cwd())
    for view, times in results.items():
        median = statistics.median(times)
        ratio = median / statistics.median(results[STATIC])
        print(f"{view:30} median {median * 1000:8.2f} ms {ratio:8.1f}x   slowest {max(times) * 1000:8.2f} ms")
