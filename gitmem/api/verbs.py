"""What each group of verbs starts from."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar

from gitmem.store.memories import Memories

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Verbs:
    def __init__(self, memories: Memories) -> None:
        self._memories = memories


def verb(
    function: Callable[Concatenate[Memories, Arguments], Result],
) -> Callable[Concatenate[Verbs, Arguments], Result]:
    """A function that takes the memories first, as a method with the same arguments, types and docstring."""

    @wraps(function)
    def method(self: Verbs, /, *arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return function(self._memories, *arguments, **options)

    return method
