"""A running `gitmem web`, and a plain HTTP client for it."""

import html
import json
import re
import subprocess
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPMessage
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from tests.kit import GITMEM


class Answer(NamedTuple):
    status: int
    headers: HTTPMessage
    body: str

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def text(self):
        return " ".join(html.unescape(re.sub(r"</?(mark|code)>", "", self.body)).split())

    @property
    def titles(self):
        return re.findall(r'data-stop href="[^"]*">(.*?)</a>', self.text)

    @property
    def notice(self):
        return re.search(r'<p role="status">(.*?)</p>', self.text)[1]

    def link(self, words):
        """The address of the first link with these words."""
        return html.unescape(re.search(rf'href="([^"]*)"[^>]*>(?:<svg.*?</svg>)?{re.escape(words)}', self.body)[1])

    def field(self, name):
        return html.unescape(re.search(f'name="{name}" value="([^"]*)"', self.body)[1])


class Web:
    def __init__(self, machine, store, url):
        self.machine = machine
        self.store = store
        self.url = url
        self.host, self.token = urlsplit(url).netloc, url.partition("token=")[2]

    def send(self, method, path, body=None, headers=None):
        """With the token, unless `headers` are given."""
        with closing(HTTPConnection(self.host, timeout=60)) as connection:
            connection.request(method, path, body, self.authorized() if headers is None else headers)
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def authorized(self, **headers):
        return {"Authorization": f"Bearer {self.token}"} | headers

    def get(self, path, **query):
        return self.send("GET", f"{path}{'&' if '?' in path else '?'}{urlencode(query)}")

    def post(self, path, **form):
        return self.follow(self.send("POST", path, urlencode(form, doseq=True)))

    def follow(self, answer):
        return self.follow(self.get(answer.headers["location"])) if answer.status == 303 else answer

    def undo(self, page):
        return self.post("/undo", done=page.field("done"))

    def link(self, path):
        return f"http://{self.host}{path}{'&' if '?' in path else '?'}token={self.token}"


def address(memory):
    return f"/memories/{memory.store}/{memory.repo}/{memory.type}/{memory.id}"


@contextmanager
def viewer(machine, *options, cwd=None, env=None):
    command = [GITMEM, "web", *(options or ["--no-browser"])]
    env, cwd = machine.env | (env or {}), cwd or machine.project
    with machine.open() as store, subprocess.Popen(command, env=env, cwd=cwd, stdout=subprocess.PIPE) as server:
        try:
            url = server.stdout.readline().decode().strip()
            assert url, machine.log()
            yield Web(machine, store, url)
        finally:
            server.terminate()
        assert server.wait(30) == 0
    assert "Traceback" not in machine.log()
