"""A session whose hooks run in this process, through intake, spool and recorder."""

import json
import time
import uuid

from gitmem.capture import intake, replay, spool
from gitmem.memory import record
from gitmem.recall.answer import answer
from gitmem.worker.answering import store_for
from tests.kit import Agent


class Session(Agent):
    def __init__(self, machine, store, cwd=None, host="claude-code"):
        super().__init__(machine, cwd)
        self.store, self.host = store, host
        self.clock = 0  # seconds added to the time of each event

    def hook(self, event, env=None, **fields):
        env, payload = self.machine.env, self.payload(event, **fields).encode()
        arrival = intake.receive(self.store.home, env, [self.host, event], payload, time.time() + self.clock)
        if not arrival:
            return {}
        reply = answer(store_for(self.store.runtime, env, arrival.event, time.monotonic() + 9), arrival.event)
        spool.put(self.store.home, arrival.event, f"{time.time_ns()}{uuid.uuid4().hex[:8]}")
        assert replay.drain(self.store.runtime, spool.lane_of(arrival.event), env)
        return {"hookSpecificOutput": {"additionalContext": reply.context}}

    def stop(self, answer="Done."):
        self.hook("Stop", last_assistant_message=answer)

    def turn(self, prompt, answer="Done."):
        context = self.ask(prompt)
        self.stop(answer)
        return context

    def todos(self, **states):
        listed = [{"content": text, "status": state} for text, state in states.items()]
        self.hook("PostToolUse", tool_name="TodoWrite", tool_input={"todos": listed})

    def write_rows(self, *rows):
        """Add to its transcript, in Claude Code's form."""
        with self.transcript.open("a") as file:
            file.writelines(json.dumps({"cwd": str(self.cwd)} | row) + "\n" for row in rows)

    def record(self):
        [memory] = self.store.memories(types=["session"], session=self.session, everywhere=True)
        return memory

    def turns(self):
        return [(turn.title, turn.text) for turn in record.turns(self.record().content)]
