"""Failures a user can act on. Deep code raises them; each front words them."""


class GitmemError(Exception):
    """One sentence that gives the cause and the cure."""


class NotFound(GitmemError):
    """No memory answers to that id."""


class Refused(GitmemError):
    """A gate, or the limits on what agents may do, stopped the operation."""

    @classmethod
    def for_agents(cls, action: str, marker: str = "") -> "Refused":
        """`marker` is named so that a person who was taken for an agent can see why."""
        why = f" This shell counts as an agent's because {marker} is set." if marker else ""
        return cls(f"An agent may not {action}; ask the user to do it in their own terminal.{why}")


class Conflict(GitmemError):
    """The file changed since the caller read it."""


class Busy(GitmemError):
    """A lock is held or git is mid-operation; the same call may work later."""


class Unreadable(GitmemError):
    """A file is not a valid memory."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line

    def at(self, path: object) -> "Unreadable":
        """The same failure as a whole sentence, for a caller that does not know which file it was."""
        return Unreadable(f"{path}:{self.line}: {self}.", self.line)
