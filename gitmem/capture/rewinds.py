"""Taking back a turn that was recorded before the user rewound the conversation past it."""

from gitmem.capture import records
from gitmem.events import Event
from gitmem.memory import record
from gitmem.state.handled import Handled
from gitmem.state.notices import Notices
from gitmem.state.prompts import Prompts
from gitmem.state.sessions import Progress
from gitmem.store import forgetting, writing
from gitmem.store.memories import Memories
from gitmem.text import count

_HOOK_DELAY_SECONDS = 5  # between a prompt's row and its hook


def take_back(store: Memories, progress: Progress, rewind: Event) -> None:
    if not (turn := _turn_of(store, progress, rewind)):
        return
    for memory in records.Record(store, progress).files:
        for found in record.turns(memory.content):
            if found.id == turn:
                records.empty_turn(store, memory, found, "rewound")
    Prompts(store.database).delete(progress.session, turn)
    _unlearn(store, progress, turn)


def _turn_of(store: Memories, progress: Progress, rewind: Event) -> str:
    """Empty unless it is certain: the same words are often sent again after a rewind."""
    same = [each for each in Prompts(store.database).of(progress.session) if each.text.startswith(rewind.text)]
    # A hook's time is only near that of the row. An imported prompt has the row's own.
    delay = _HOOK_DELAY_SECONDS if progress.live else 0
    timely = [prompt for prompt in same if abs(prompt.time - rewind.time) <= delay]
    if not timely and progress.live and len(same) == 1 and same[0].turn != progress.turn.id:
        timely = same
    if not (nearest := min(timely, key=lambda prompt: abs(prompt.time - rewind.time), default=None)):
        return ""
    return nearest.turn if Handled(store.database).add(f"rewind {progress.session} {rewind.time}") else ""


def _unlearn(store: Memories, progress: Progress, turn: str) -> None:
    """What was said again since, or pinned, or took another memory's place, stays."""
    again = {mark.rpartition("@")[0] for mark in progress.turn.taught if progress.turn.id != turn}
    cards = [card for card in store.cards_with("session", progress.session) if card.marks.get("turn") == turn]
    alone = [c for c in cards if not (c.pinned or c.supersedes or "repeated" in c.marks or c.id in again)]
    if gone := [memory for memory in map(store.load, alone) if memory and memory.repo == store.repo]:
        writing.change(store, remove=gone, reason="Its turn was rewound.")
        forgetting.allow_return(store, gone)
        undo = " ".join(memory.id[-6:] for memory in gone)
        text = f"Forgot {count(len(gone), 'memory', 'memories')} from a rewound turn; `gitmem restore` takes {undo}."
        Notices(store.database).add(f"rewound {turn}", text, store.repo)
