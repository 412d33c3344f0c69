import json
import socket
from urllib.parse import quote, urlsplit
from urllib.request import url2pathname

import pytest

from tests.kit import ANTHROPIC_KEY, eventually
from tests.web.viewing import address, viewer

PAGES = ["/", "/forgotten", "/sessions", "/review", "/overview", "/new"]
ACTIONS = ["pin", "enforce", "share", "mute", "noise", "forget", "restore"]


@pytest.mark.parametrize("path", [*PAGES, "/api/search?q=x", "/api/version", "/static/base.css", "/nothing"])
def test_nothing_is_served_without_the_token(web, path):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Cookie": f"token={web.token}"}):
        assert web.send("GET", path, headers=headers).status == 401


def test_the_printed_address_works_and_sets_no_cookie(web):
    answer = web.send("GET", f"/?token={web.token}", headers={})

    assert answer.status == 200
    assert web.host.startswith("127.0.0.1:")
    assert "set-cookie" not in answer.headers
    assert "default-src 'none'" in answer.headers["content-security-policy"]
    assert web.send("GET", "/?token=%C3%A9", headers={}).status == 401


@pytest.mark.parametrize(
    "header",
    [
        {"Host": "example.invalid"},
        {"Origin": "https://example.invalid"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
    ],
)
def test_a_foreign_host_or_origin_is_refused_even_with_the_token(web, header):
    assert web.send("POST", "/api/memories", '{"content": "Planted"}', web.authorized(**header)).status == 403
    assert web.store.search("Planted") == []


def test_secret_memories_are_out_of_reach_of_every_route(web):
    kept = web.store.remember("The vault opens with marzipan", title="Marzipan vault", secret=True)
    gone = web.store.forget(web.store.remember("The old vault took marzipan too", secret=True).id)
    answers = [web.get(path, q="vault", repo=repo, full=1) for path in [*PAGES, "/api/search"] for repo in ("", "*")]
    answers += [web.get(path, store="secret", repo="*", full=1) for path in PAGES]
    answers += [web.get("/api/search", q="vault", secret=1, store="secret"), web.get("/api/memories/secret")]
    assert not any(kept.id in answer.body or gone.id in answer.body for answer in answers)

    for memory in (kept, gone):
        refused = []
        for ref in map(quote, (memory.id, memory.id[-6:], memory.key, str(memory.path))):
            refused += [web.get(f"/memories/{ref}"), web.get(f"/api/memories/{ref}")]
            refused.append(web.send("DELETE", f"/api/memories/{ref}"))
        for path in (address(memory), address(memory).replace("/secret/", "/personal/")):
            refused += [web.get(path, full=1), web.get(f"{path}/edit")]
            refused += [web.post(f"{path}/{action}") for action in ACTIONS]
            answers.append(web.post(f"{path}/edit", content="Changed", revision=memory.revision))
        refused += [web.post("/selected", action=each, memory=f"secret/{memory.key}") for each in ("forget", "restore")]
        refused.append(web.post("/sessions/any/noise", id=memory.id))
        refused.append(web.send("POST", "/api/memories", json.dumps({"content": "New", "supersedes": [memory.id]})))
        assert {answer.status for answer in refused} == {404}
        answers += refused

    assert not any("marzipan" in answer.body.lower() for answer in answers)
    assert web.store.get(kept.id) == kept
    assert not gone.path.exists()


def test_a_key_saved_by_hand_is_named_but_not_shown(web):
    path = web.machine.write("acme--shop/fact/leaky.md", f"Use {ANTHROPIC_KEY}")
    answers = [web.get("/overview", full=1), web.get("/"), web.get("/memories/personal/acme--shop/fact/leaky", full=1)]
    path.unlink()

    assert "leaky.md:1: it holds a secret" in answers[0].text
    assert not any(ANTHROPIC_KEY in answer.body for answer in answers)


def test_an_agent_may_not_start_it(gitmem):
    assert "An agent may not" in gitmem.fails("web", "--no-browser", env={"CLAUDECODE": "1"})


def test_a_taken_port_is_explained(gitmem):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "leave out --port" in gitmem.fails("web", "--no-browser", "--port", taken.getsockname()[1])


def test_the_token_stays_off_the_browsers_command_line(gitmem):
    browser, given = gitmem.user_home / "browser", gitmem.user_home / "given"
    browser.write_text(f'#!/bin/sh\necho "$@" > "{given}"\n')
    browser.chmod(0o755)

    with viewer(gitmem, "--port", "0", env={"BROWSER": str(browser)}) as web:
        argument = eventually(lambda: given.exists() and given.read_text().strip())
        with open(url2pathname(urlsplit(argument).path)) as page:
            assert web.url in page.read()

    assert web.token not in argument
    assert gitmem.traces_of(web.token) == []
