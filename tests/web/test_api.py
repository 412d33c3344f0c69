import json

import pytest

from tests.kit import ANTHROPIC_KEY, eventually


def store(web, **fields):
    return web.send("POST", "/api/memories", json.dumps(fields))


def test_store_get_search_and_forget(web):
    made = store(web, content=f"Staging listens on port 8080 with {ANTHROPIC_KEY}", tags=["ops"], importance=0.9)
    memory = made.json

    assert (made.status, memory["source"], memory["tags"], memory["repo"]) == (201, "web", ["ops"], "acme--shop")
    assert web.machine.traces_of(ANTHROPIC_KEY) == []
    assert web.store.get(memory["id"]).as_json() == memory
    for ref in (memory["id"], memory["id"][-6:], "staging-li", f"memories/acme--shop/fact/{memory['id']}"):
        assert web.get(f"/api/memories/{ref}").json == memory
    assert [hit["id"] for hit in web.get("/api/search", q="staging port").json] == [memory["id"]]

    assert web.send("DELETE", f"/api/memories/{memory['id']}?reason=Moved").status == 200
    assert web.get(f"/api/memories/{memory['id']}").status == 404
    assert "Moved" in web.machine.git("log", "-1")
    web.machine.assert_clean()


def test_the_version_moves_with_the_files(web):
    before = web.get("/api/version").json

    web.machine.write("acme--shop/fact/by-hand.md", "Written by hand\n")

    assert before.keys() == {"files", "local"}
    eventually(lambda: web.get("/api/version").json["files"] != before["files"])


def test_search_stays_in_the_project_unless_asked(web):
    store(web, content="Invoices are numbered by year", repo="acme--billing")

    assert web.get("/api/search", q="invoices").json == []
    for repo in ("*", "acme--billing"):
        assert [hit["repo"] for hit in web.get("/api/search", q="invoices", repo=repo).json] == ["acme--billing"]
    assert web.get("/api/search", q="invoices", repo="../unknown").json == []


@pytest.mark.parametrize(
    "body",
    [
        "",
        "[1]",
        "{}",
        pytest.param("[" * 100_000, id="deep"),
        '{"content": 5}',
        '{"content": "x", "secret": true}',
        '{"content": "x", "tags": [[]]}',
        '{"content": "x", "importance": NaN}',
        '{"content": "x", "expires": "soon"}',
        '{"content": "x", "type": ".."}',
        '{"content": "x", "repo": "../x"}',
        '{"content": "x", "team": true}',
    ],
)
def test_a_bad_body_gets_one_sentence(web, body):
    answer = web.send("POST", "/api/memories", body)

    assert answer.status == 400
    assert answer.json["error"].endswith(".")


def test_limits_and_odd_bytes(web):
    assert web.get("/api/search", q="x", limit="-1").status == 400
    assert web.send("POST", "/api/memories", None, web.authorized(**{"Content-Length": "99000000"})).status == 413
    assert store(web, content="Odd \ud83d\0 bytes \x1b[31m部署").json["content"] == "Odd \ufffd bytes 部署"
