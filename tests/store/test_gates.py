import http.server
import json
import re
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from gitmem.errors import Refused
from gitmem.settings import LIFECYCLE_EVENTS
from tests.kit import ANTHROPIC_KEY, Agent, eventually

EXAMPLES = Path(__file__).parents[2] / "hooks/lifecycle"
NO_ZEBRAS = "if grep -q zebra; then echo no zebras >&2; exit 1; fi"


def hooks(machine, **commands):
    as_list = {event: [each] if not isinstance(each, list) else each for event, each in commands.items()}
    machine.configure(
        hooks={e: [c if isinstance(c, dict) else {"command": c} for c in cs] for e, cs in as_list.items()}
    )


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def test_all_six_events_get_their_documented_json(gitmem, store):
    hooks(gitmem, **{event: f'cat >> {event}; echo "$GITMEM_PROJECT_DIR" > project' for event in LIFECYCLE_EVENTS})
    memory = store.remember("Prices are in cents", tags=["money"])
    store.search("prices", limit=3)
    store.forget(memory.id, "obsolete")

    stored = {
        "content": "Prices are in cents",
        "type": "fact",
        "tags": ["money"],
        "importance": 0.5,
        "source": "library",
    }
    asked = {"query": "prices", "limit": 3, "type": None, "tags": []}
    id = f"memories/acme--shop/fact/{memory.id}"
    forgot = {"id": id, "reason": "obsolete", "memory": memory.as_json()}
    expected = (stored, stored | {"id": id}, asked, asked | {"resultCount": 1}, forgot, forgot)
    for event, data in zip(LIFECYCLE_EVENTS, expected, strict=True):
        [call] = eventually(lambda event=event: lines(gitmem.home / event))
        assert (call["event"], call["repo"], call["data"]) == (
            re.sub("(?=[A-Z])", "-", event).lower(),
            "acme--shop",
            data,
        )
        assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", call["timestamp"])
    eventually(lambda: (gitmem.home / "project").read_text() == f"{gitmem.project}\n")
    assert gitmem.json("config", "list")["hooks"] == dict.fromkeys(LIFECYCLE_EVENTS, 1)


@pytest.mark.parametrize(
    ("command", "reason"),
    [("echo out; echo err >&2; exit 1", "err"), ("echo out; exit 2", "out"), ("no-such-program", "not found")],
)
def test_a_gate_refuses_with_its_reason_and_later_ones_do_not_run(gitmem, store, command, reason):
    hooks(gitmem, preStore=[{"command": "exit 1", "enabled": False}, command, "touch ran"])
    with pytest.raises(Refused, match=f": .*{reason}$"):
        store.remember("Anything")
    assert not store.cards() and not (gitmem.home / "ran").exists()


def test_a_timeout_ends_the_whole_process_group(gitmem, store):
    hooks(gitmem, preStore={"command": "sleep 60 & echo $! > child; wait", "timeoutSeconds": 0.5})
    with pytest.raises(Refused, match="timed out"):
        store.remember("Anything")
    child = Path(f"/proc/{(gitmem.home / 'child').read_text().strip()}/cmdline")
    eventually(lambda: not child.exists() or not child.read_bytes())


def test_a_gate_may_rewrite_and_its_output_is_redacted(gitmem, store):
    answer = json.dumps({"data": {"content": f"Tidy {ANTHROPIC_KEY}", "tags": ["gated"], "type": "lesson"}})
    hooks(gitmem, preStore=f"echo '{answer}'", preRecall="""echo '{"data": {"query": "tidy"}}'""")
    memory = store.remember("Customer Zebra called")
    assert (memory.content, memory.tags, memory.type) == ("Tidy [redacted]", ("gated",), "lesson")
    assert gitmem.traces_of("ebra") == [] and store.search("unrelated")[0].memory == memory

    path = gitmem.write("acme--shop/fact/mine.md", "As I typed it")
    store.index()
    assert path.read_text() == gitmem.git("show", "HEAD:memories/acme--shop/fact/mine.md") == "As I typed it"


def test_a_gate_gets_no_word_of_a_secret_memory(gitmem, store):
    hooks(gitmem, preStore="cat >> seen", preForget="cat >> seen")
    store.forget(store.remember("vault code 4711", title="vault", secret=True).id)
    assert len(lines(gitmem.home / "seen")) == 2 and "vault" not in (gitmem.home / "seen").read_text()


def test_gates_stand_on_every_road_in(either):
    hooks(either, preStore=NO_ZEBRAS)
    agent = Agent(either)
    assert "no zebras" in either.fails("remember", "zebra facts")
    assert "line 1" in either.fails("import", "-", stdin='{"content": "zebra facts"}')
    agent.turn("Remember that the zebra is striped")
    agent.turn("Fix the horse", "Horse fixed.")
    path = either.write("acme--shop/fact/hand.md", "The zebra enclosure code is in pens.py")
    assert "zebra" not in agent.new_session().ask("where is the zebra enclosure code?")
    either("index")

    assert "git" not in either.traces_of("zebra") and "git" in either.traces_of("Horse fixed")
    assert f"{path}:1: this edit is held back" in either("status")
    assert path.read_text() == "The zebra enclosure code is in pens.py"


def test_a_refused_deletion_brings_the_file_back(gitmem, store):
    memory = store.remember("The zebra matters")
    hooks(gitmem, preForget=NO_ZEBRAS)
    for attempt in (lambda: store.forget(memory.id), lambda: store.remember("New", supersedes=[memory.id])):
        with pytest.raises(Refused):
            attempt()
    memory.path.unlink()
    store.index()
    assert store.get(memory.id) == memory and "no zebras" in store.problems()[0].cause


@pytest.mark.parametrize("command", ["exit 1", "sleep 30"])
def test_a_recall_gate_that_refuses_or_dawdles_means_no_injection(either, command):
    with either.open() as store:
        store.remember("Staging listens on port 8080", pin=True)
    hooks(either, preRecall=command)
    either.env["GITMEM_PATIENCE"] = "1"  # The test waits out the deadline twice.
    agent = Agent(either)
    assert agent.start() == agent.ask("which port does staging listen on?") == ""


def test_a_slow_gate_delays_only_its_own_operation(gitmem, agent):
    gitmem.remember("Staging listens on port 8080")
    hooks(gitmem, preStore="if grep -q slow; then touch waiting; until [ -e go ]; do sleep 0.05; done; fi")
    with ThreadPoolExecutor() as pool:
        slow = pool.submit(gitmem.remember, "A slow one")
        eventually((gitmem.home / "waiting").exists)
        gitmem.remember("A quick one")
        assert "8080" in agent.ask("which port does staging listen on?") and not slow.done()
        (gitmem.home / "go").touch()
        assert slow.result()["content"] == "A slow one"


@pytest.mark.parametrize("event", ["preStore", "postStore"])
def test_a_hook_may_call_gitmem_and_it_stops_at_depth_one(either, event):
    hooks(either, **{event: 'echo x >> calls; gitmem remember --repo notes "From hook $$"; touch done'})
    either.remember("Outer")
    eventually((either.home / "done").exists)
    assert len(either.json("list", "--all")) == 2 and (either.home / "calls").read_text() == "x\n"


@pytest.mark.parametrize("broken", ['{"hooks": ', "", '{"hooks": {"preStor": []}}'])
def test_a_broken_config_keeps_its_last_valid_gates(gitmem, store, broken):
    hooks(gitmem, preStore=NO_ZEBRAS)
    store.remember("Fine")
    (gitmem.home / "config.json").write_text(broken)
    with pytest.raises(Refused):
        store.remember("zebra")
    assert "last valid" in store.settings.problem


def test_the_examples_work_as_shipped(gitmem, store):
    received = []

    class Chat(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Chat) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        shutil.copytree(EXAMPLES, gitmem.home, dirs_exist_ok=True, copy_function=shutil.copyfile)
        config = (EXAMPLES / "config.json").read_text().replace("false", "true")
        (gitmem.home / "config.json").write_text(
            config.replace("https://chat.example.com", f"http://127.0.0.1:{server.server_port}")
        )
        with pytest.raises(Refused, match="three words"):
            store.remember("hm")
        memory = store.remember("Never deploy on Fridays", importance=0.9)
        assert memory.id in eventually(lambda: received)[0]["text"]
    with pytest.raises(Refused, match="is important"):
        store.forget(memory.id)
    store.forget(memory.id, "really outdated")
    eventually(lambda: [call["event"] for call in lines(gitmem.home / "audit.jsonl")] == ["post-store", "post-forget"])


def test_a_gate_sees_a_title_of_its_own(gitmem, store):
    hooks(gitmem, preStore=NO_ZEBRAS)
    with pytest.raises(Refused):
        store.remember("A harmless body", title="zebra")


def test_a_hooks_own_calls_concern_the_project(gitmem, store):
    store.remember("Prices are in cents")
    hooks(gitmem, preStore="gitmem search prices > found")
    store.remember("Anything")
    assert "cents" in (gitmem.home / "found").read_text()


def test_a_gate_that_calls_gitmem_lets_nothing_else_slip_past(either):
    hooks(either, preStore=f"gitmem index </dev/null 2>&1; {NO_ZEBRAS}")
    with either.open() as store:
        store.index()
    either.write("acme--shop/fact/hand.md", "A zebra by hand")
    Agent(either).turn("Fix the zebra")
    either.remember("A horse")
    either("index")
    assert "git" not in either.traces_of("zebra")


def test_forgetting_a_held_back_edit_keeps_its_words_out_of_git(gitmem, store):
    memory = store.remember("A horse")
    hooks(gitmem, preStore=NO_ZEBRAS)
    memory.path.write_text("A zebra")
    store.forget(memory.id)
    assert gitmem.traces_of("A zebra") == [f"local/archive/personal/{memory.key}"]


def test_a_rewrite_too_long_to_read_refuses_the_memory(gitmem):
    hooks(gitmem, preStore="head -c 9000000 /dev/zero")
    assert "printed more than 8 MB" in gitmem.fails("remember", "Bob's number is 4711")
    assert gitmem.traces_of("4711") == []
