"""A real transport: git's own HTTP backend, behind a password, on loopback."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from gitmem.errors import GitmemError
from gitmem.sync import background, remote

PASSWORD = "open" + "sesame42"


class Backend(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get("Authorization") != "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode():
            self.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
            return
        path, _, query = self.path.partition("?")
        request = {
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        site = {"GIT_PROJECT_ROOT": str(self.server.folder), "GIT_HTTP_EXPORT_ALL": "1", "REMOTE_USER": "ada"}
        reply = subprocess.check_output(["git", "http-backend"], input=body, env=os.environ | site | request)
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + reply)

    do_POST = do_GET


@pytest.fixture
def address(world, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Backend) as server:
        server.folder = world.folder
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"127.0.0.1:{server.server_port}/remote.git"
        server.shutdown()


def test_sync_uses_the_users_credentials_and_never_asks_or_tells(world, address):
    one, two = world.machine(connected=False), world.machine(connected=False)
    one.store.remember("Sent over HTTP")
    assert remote.adopt(one.store, f"http://ada:{PASSWORD}@{address}").remote == f"http://{address}"
    for url in (f"http://{address}", f"http://ada:{PASSWORD}x@{address}"):
        with pytest.raises(GitmemError, match="could not be reached") as failure:
            remote.adopt(two.store, url)
        assert PASSWORD not in str(failure.value)

    (world.folder / ".git-credentials").write_text(f"http://ada:{PASSWORD}@{address.partition('/')[0]}\n")
    two.git("config", "--global", "credential.helper", "store")
    remote.adopt(two.store, f"http://{address}")
    two.store.remember("Sent back in the background")
    background.tick(two.store)
    one.sync()

    assert one.texts() == ["Sent back in the background", "Sent over HTTP"]
