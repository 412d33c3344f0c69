"""A stand-in for Claude Code: sessions that send their events to the installed hook, and keep what they are told."""

import json
import subprocess
import uuid

from recall import Home


class Project:
    def __init__(self, home: Home, repo: str, semantic: str = "1") -> None:
        self.home, self.repo, self.semantic = home, repo, semantic
        self.folder = home.folder / "projects" / repo
        subprocess.run(["git", "-c", "init.defaultBranch=main", "init", "-q", self.folder], check=True)
        subprocess.run(["git", "-C", self.folder, "config", "gitmem.repo", repo], check=True)

    def memories(self) -> list[dict]:
        return [
            row for row in json.loads(self.home.run("list", "--json", "--repo", self.repo)) if row["type"] != "session"
        ]


class Session:
    def __init__(self, project: Project, name: str = "") -> None:
        self.project, self.name = project, name or uuid.uuid4().hex
        self.context = ""

    def send(self, event: str, **fields: object) -> str:
        payload = json.dumps({"session_id": self.name, "cwd": str(self.project.folder), **fields})
        answer = self.project.home.run("hook", "claude-code", event, semantic=self.project.semantic, stdin=payload)
        told = json.loads(answer or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
        self.context += told
        return told

    def start(self) -> str:
        return self.send("SessionStart", source="startup")

    def ask(self, prompt: str) -> str:
        return self.send("UserPromptSubmit", prompt=prompt, prompt_id=uuid.uuid4().hex)

    def edit(self, path: str) -> str:
        call = {"tool_input": {"file_path": str(self.project.folder / path)}, "tool_use_id": uuid.uuid4().hex}
        return self.send("PostToolUse", tool_name="Edit", tool_response={}, **call)

    def stop(self, answer: str) -> None:
        self.send("Stop", last_assistant_message=answer)

    def holds(self, text: str) -> bool:
        """Whether the agent has been told this, whole."""
        return " ".join(text.split()) in " ".join(self.context.replace("\n  > ", "\n").replace("‹", "<").split())


def share(cases: list[bool]) -> str:
    return f"{sum(cases) / max(len(cases), 1):.0%} ({sum(cases)} of {len(cases)})"
