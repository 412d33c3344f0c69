"""What macOS and Windows do differently, put in by hand so that it is tested on any system."""

import fcntl
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import closing
from pathlib import Path

import pytest
from watchdog.observers import Observer

from gitmem import Store, client, files
from gitmem.home import Home
from gitmem.worker import watcher
from gitmem.worker.link import Listener
from tests.kit import eventually

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture
def home(tmp_path):
    (home := Home(tmp_path / "home")).create()
    return home


def call_to(home, stdin=b""):
    return closing(client.Call(["hook"], stdin, {"GITMEM_HOME": str(home.path)}))


def take_one(listener, requests):
    def attend():
        with closing(listener.accept()) as link:
            try:
                requests.append(link.request())
                link.send(client.TAKEN, False)
            except (OSError, EOFError) as error:
                requests.append(error)

    (thread := threading.Thread(target=attend, daemon=True)).start()
    return thread


def texts(store, query):
    return [hit.memory.content for hit in store.search(query)]


def test_edits_are_heard_where_the_home_is_under_a_link_and_events_name_real_paths(machines, tmp_path, monkeypatch):
    class RealPaths(Observer):
        def schedule(self, handler, path, **options):
            return super().schedule(handler, os.path.realpath(path), **options)

    monkeypatch.setattr(watcher, "Observer", RealPaths)
    monkeypatch.setattr(watcher, "_MARK_PATIENCE", 10)
    (tmp_path / "private/deeper").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "private/deeper")
    with machines("link/home").open() as store, closing(watcher.WatchedRuntime(store.home)) as watched:
        path = store.remember("Staging is on 8080").path
        for _ in range(2):  # The first search finds the store, and the second starts to watch it.
            assert texts(Store.on(watched, store.caller), "staging")
        monkeypatch.setattr(watcher.WatchedRuntime, "_doubt", lambda *_: pytest.fail("It had to look at every file."))
        path.write_text("Zebras graze here")

        assert texts(Store.on(watched, store.caller), "zebras") == ["Zebras graze here"]


def test_an_edit_whose_event_was_dropped_in_a_flood_is_found(gitmem, monkeypatch):
    hear = watcher.WatchedRuntime._hear

    def hear_some(self, store_dir, depth, event):
        if "dropped" not in event.src_path:
            hear(self, store_dir, depth, event)

    monkeypatch.setattr(watcher.WatchedRuntime, "_hear", hear_some)
    monkeypatch.setattr(watcher, "_FLOOD", 10)
    with gitmem.open() as store, closing(watcher.WatchedRuntime(store.home)) as watched:
        store.remember("Staging is on 8080")
        for _ in range(2):
            assert texts(Store.on(watched, store.caller), "staging")
        for number in range(20):
            gitmem.write(f"acme--shop/fact/n{number}.md", "Filler")
        gitmem.write("acme--shop/fact/dropped.md", "Zebras graze here")

        def found():
            watched.check()
            return texts(Store.on(watched, store.caller), "zebras")

        assert eventually(found, 5) == ["Zebras graze here"]


def test_a_request_larger_than_the_sockets_buffer_reaches_a_worker_that_is_still_starting(home):
    payload, requests = os.urandom(200_000), []
    with closing(Listener(home)) as listener, call_to(home, payload) as call:
        assert call.reach(0, start=False)
        call.connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
        assert not call.is_taken(0.02)

        take_one(listener, requests)

        assert call.is_taken(20) and requests[0].stdin == payload


def test_a_durable_write_reaches_the_disk_itself_on_macos(tmp_path, monkeypatch):
    asked = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        patch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
        patch.setattr(fcntl, "fcntl", lambda descriptor, command: asked.append((command, os.fstat(descriptor).st_size)))
        files.write_atomically(tmp_path / "kept", b"words", durable=True)

    assert asked == [(51, 5)]


def test_the_launcher_follows_links_without_readlink_f(tmp_path):
    venv, tools = tmp_path / "a venv", tmp_path / "tools"
    for folder in (venv / "bin", venv / "lib/python3/site-packages", tools, tmp_path / "real/bin"):
        folder.mkdir(parents=True)
    shutil.copy(CHECKOUT / "bin/gitmem", venv / "bin")
    (venv / "pyvenv.cfg").touch()
    (venv / "bin/python").symlink_to(Path(sys.executable).resolve())
    (venv / "lib/python3/site-packages/gitmem").symlink_to(CHECKOUT / "gitmem")
    (tools / "readlink").write_text(f'#!/bin/sh\n[ $# = 1 ] && exec {shutil.which("readlink")} "$1"\n')
    (tools / "readlink").chmod(0o755)
    (tmp_path / "real/opt").symlink_to(venv / "bin/gitmem")
    (tmp_path / "real/bin/gitmem").symlink_to("../opt")
    (tmp_path / "bin").symlink_to("real/bin")

    env = {"PATH": str(tools), "HOME": str(tmp_path), "GITMEM_HOOK_DEBUG": "1"}
    done = subprocess.run([tmp_path / "bin/gitmem", "hook", "claude-code"], input=b"{}", env=env, capture_output=True)

    assert (done.returncode, done.stderr) == (0, b"gitmem: ignored, 0 spooled\n")


@pytest.mark.parametrize("wrong_key", [None, 1, 2], ids=["both right", "a strange caller", "a strange worker"])
def test_on_a_loopback_port_a_request_passes_only_if_both_sides_know_their_key(home, monkeypatch, wrong_key):
    monkeypatch.setattr(client, "HAS_UNIX_SOCKETS", False)
    with closing(Listener(home)) as listener, call_to(home, b"the prompt") as call:
        words = listener.address.read_bytes().split()
        if wrong_key:
            words[wrong_key] = b"0" * 64
        listener.address.write_bytes(b" ".join(words))
        thread = take_one(listener, requests := [])

        assert call.reach(0, start=False) and call.is_taken(20) == (wrong_key is None)
        thread.join(20)

    assert [getattr(request, "stdin", None) for request in requests] == [None if wrong_key else b"the prompt"]


def test_a_write_waits_for_a_reader_on_windows_and_then_names_the_cause(tmp_path, monkeypatch):
    in_use = PermissionError(13, "Access is denied", str(tmp_path / "note.md"))
    in_use.winerror = 5
    refusals, replace = [in_use] * 3, os.replace

    def replace_unless_open(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_open)
    files.write_atomically(tmp_path / "note.md", b"new")

    assert (tmp_path / "note.md").read_bytes() == b"new"
    assert "close the program that has it open" in files.explain(in_use) and not files.is_forbidden(in_use)
