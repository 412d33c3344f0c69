"""The environment of whoever called. In the worker that is not the process's own."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

_callers: ContextVar[Mapping[str, str]] = ContextVar("environment", default=os.environ)


def current() -> Mapping[str, str]:
    """For finding programs, proxies, credential helpers and the model. A new thread does not inherit it."""
    return _callers.get()


@contextmanager
def using(env: Mapping[str, str]) -> Iterator[None]:
    token = _callers.set(env)
    try:
        yield
    finally:
        _callers.reset(token)
