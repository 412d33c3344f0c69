"""One recorded turn of each host, through the real hook command into one store."""

import json

from tests.hosts.test_payloads import FIXTURES, load

TURNS = {
    "claude-code": "SessionStart.startup UserPromptSubmit PostToolUse.edit Stop SessionEnd.other",
    "codex": "SessionStart.startup UserPromptSubmit PostToolUse.edit Stop",
    "gemini": "SessionStart.startup BeforeAgent PreCompress.auto AfterTool.edit AfterAgent",
    "copilot": "userPromptSubmitted sessionStart.new postToolUse.edit agentStop",
    "command-code": "PostToolUse.edit Stop",
    "opencode": "event.session.created chat.message tool.execute.after.edit event.session.idle",
}
TRANSCRIPTS = {"copilot": "events.jsonl", "command-code": "session.jsonl"}  # Their stop events have no answer.
ANSWER = "Done: prices are kept in cents."


def send(gitmem, host, name):
    payload, event = load(f"{host}/{name}"), name.split(".")[0]
    if host == "opencode":  # What the plugin adds.
        event = name.removesuffix(".edit")
        payload |= {"directory": "/home/dev/shop", "answer": ANSWER}
        if name == "event.session.idle":
            payload["properties"] = load("opencode/chat.message")["input"]
    if host in TRANSCRIPTS:
        copy = gitmem.user_home / TRANSCRIPTS[host]
        recorded = (FIXTURES / "transcripts" / host / copy.name).read_text()
        copy.write_text(recorded.replace("/home/dev/shop", str(gitmem.project)))
        payload |= dict.fromkeys(("transcriptPath", "transcript_path"), str(copy))
    return gitmem("hook", host, event, stdin=json.dumps(payload).replace("/home/dev/shop", str(gitmem.project)))


def test_each_host_is_told_once_and_recorded_once(gitmem):
    gitmem.remember("Price rounding in the shop is half-even", "--pin")

    told = {host: "".join(send(gitmem, host, name) for name in names.split()) for host, names in TURNS.items()}
    gitmem("index")

    assert {host: text.count("half-even") for host, text in told.items()} == dict.fromkeys(TURNS, 1)
    records = gitmem.json("list", "--type", "session")
    assert sorted(record["source"] for record in records) == sorted(TURNS)
    for record in records:
        for words in ("Fix the price rounding in the shop.", ANSWER, "price.py"):
            assert record["content"].count(words) == 1, record
