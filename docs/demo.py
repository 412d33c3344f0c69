"""`make demo`: a complaint on Monday is a rule on Tuesday. It goes through the real hook, in a throwaway home."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

GITMEM = str(Path(sys.executable).with_name("gitmem"))


def run(*command, stdin=""):
    return subprocess.run(command, input=stdin, text=True, capture_output=True, check=True).stdout.rstrip()


def hook(session, event, **fields):
    """What Claude Code is answered when it sends this event."""
    payload = json.dumps({"session_id": session, "cwd": os.getcwd(), **fields})
    answer = json.loads(run(GITMEM, "hook", "claude-code", event, stdin=payload) or "{}")
    return answer | answer.get("hookSpecificOutput", {})


def start(session):
    return hook(session, "SessionStart", source="startup")


def turn(session, prompt, answer):
    """The agent's part is scripted here."""
    told = hook(session, "UserPromptSubmit", prompt=prompt).get("additionalContext", "")
    hook(session, "Stop", last_assistant_message=answer)
    run(GITMEM, "index")
    return told


def step(title, text, must_hold=""):
    print(f"\n== {title}\n{text}")
    if must_hold not in text:
        sys.exit(f"Expected {must_hold!r} there.")


def story():
    run("git", "init", "-q")
    run("git", "remote", "add", "origin", "git@example.com:acme/shop.git")
    run(GITMEM, "init")

    step("Monday. The store is empty, and the agent is asked:", start("monday")["additionalContext"], "Remembered")
    complaint = "why is this printing? we have a logger"
    answer = "I replaced the calls.\n\nRemembered (rule): Use logging, never print."
    turn("monday", complaint, answer)
    step(f'You complain, "{complaint}", and it answers:', answer)

    opening = start("tuesday")
    step("Tuesday. A new session starts, and you see:", opening["systemMessage"], "1 rule")
    rules = opening["additionalContext"].partition("When a turn")[0]
    step("The agent is told, ahead of that request:", rules.rstrip(), "Use logging, never print.")
    told = turn("tuesday", "rename the cart module to basket", "Renamed it.")
    step('You ask, "rename the cart module to basket", and it is told:', told or "(nothing)", "(nothing)")

    path = Path(run(GITMEM, "path", "use-logging"))
    step(f"The rule is a file, {'/'.join(path.parts[-4:])}:", path.read_text().rstrip(), "never print")
    path.write_text(path.read_text().replace("Use logging", "Use structlog"))
    rules = start("wednesday")["additionalContext"].partition("When a turn")[0]
    step("You change it in an editor. Wednesday's agent is told:", rules.rstrip(), "structlog")

    run(GITMEM, "remember", "Use pnpm, never npm", "--enforce")
    call = hook("wednesday", "PreToolUse", tool_name="Bash", tool_input={"command": "npm install lodash"})
    step("You enforce a rule, and the agent tries `npm install lodash`:", call["permissionDecisionReason"], "pnpm")

    run(GITMEM, "index")
    step("$ gitmem log", run(GITMEM, "log"), "structlog")


with tempfile.TemporaryDirectory() as folder:
    # The model is fetched once, into the usual Hugging Face cache; everything else is thrown away.
    kept = {name: value for name, value in os.environ.items() if name.upper().startswith(("HF_", "SSL_", "HTTP"))}
    models = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"
    env = {"HF_HOME": str(models), **kept, "HOME": folder, "PATH": os.environ["PATH"]}
    os.environ.clear()
    os.environ.update(env)
    os.mkdir(project := os.path.join(folder, "shop"))
    os.chdir(project)
    try:
        story()
    finally:
        subprocess.run([GITMEM, "worker", "stop"], stderr=subprocess.DEVNULL)
