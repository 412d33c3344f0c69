"""`make demo`: two agent sessions and one correction, through the real hook command, in a throwaway home."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

GITMEM = str(Path(sys.executable).with_name("gitmem"))


def run(*command, stdin=""):
    return subprocess.run(command, input=stdin, text=True, stdout=subprocess.PIPE, check=True).stdout.rstrip()


def hook(session, event, **fields):
    """What Claude Code would be told when it sends this event."""
    payload = json.dumps({"session_id": session, "cwd": os.getcwd(), **fields})
    answer = json.loads(run(GITMEM, "hook", "claude-code", event, stdin=payload) or "{}")
    return answer.get("hookSpecificOutput", {}).get("additionalContext", "")


def step(title, text, must_hold=""):
    print(f"\n== {title}\n{text}")
    if must_hold not in text:
        sys.exit(f"Expected {must_hold!r} there.")


def story():
    run("git", "init", "-q")
    run("git", "remote", "add", "origin", "git@example.com:acme/shop.git")
    run(GITMEM, "init")

    said = "Remember that the staging server listens on port 8080"
    hook("monday", "SessionStart", source="startup")
    hook("monday", "UserPromptSubmit", prompt=said)
    hook("monday", "Stop", last_assistant_message="Noted.")
    step("Monday. You tell the agent:", said)

    question = "which port does staging use?"
    step(f'Tuesday, a new session. You ask "{question}", and the agent is told:', ask("tuesday", question), "8080")
    step(
        'You ask "write a haiku about autumn", and it is told:',
        ask("tuesday", "write a haiku about autumn") or "(nothing)",
    )

    path = Path(run(GITMEM, "path", "the-staging"))
    step(f"The memory is a file, {'/'.join(path.parts[-4:])}:", path.read_text().rstrip(), "8080")
    path.write_text(path.read_text().replace("8080", "9090"))
    step("You change 8080 to 9090 in an editor. Wednesday's agent is told:", ask("wednesday", question), "9090")

    step("$ gitmem search staging port --type fact", run(GITMEM, "search", "staging port", "--type", "fact"), "9090")
    run(GITMEM, "index")
    step("$ git log --oneline", run("git", "-C", run(GITMEM, "path"), "log", "--oneline"), "Edit:")


def ask(session, prompt):
    return hook(session, "UserPromptSubmit", prompt=prompt)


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
