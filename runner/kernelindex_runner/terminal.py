"""Printing: text that others wrote, and the line that shows progress."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_CLEAR_LINE = "\r\x1b[K"


def one_line(text: object, length: int = 300) -> str:
    """Nothing in it can move the cursor, change the colours, reverse the line or pass for a line of ours."""
    plain = " ".join("".join(each if each.isprintable() else " " for each in str(text)).split())
    return plain if len(plain) <= length else f"{plain[: length - 1]}…"


@contextmanager
def progress_line() -> Iterator[Callable[[str], None]]:
    """One line that is rewritten on a terminal. In a log, each stage and then a line every few seconds."""
    on_terminal = sys.stderr.isatty()
    shown_stage, shown_at = "", 0.0

    def show(message: str) -> None:
        nonlocal shown_stage, shown_at
        stage = message.partition(":")[0]
        if stage == shown_stage and time.monotonic() - shown_at < (0.1 if on_terminal else 5):
            return
        shown_stage, shown_at = stage, time.monotonic()
        print(f"{_CLEAR_LINE}{message}" if on_terminal else f"{message}\n", end="", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if on_terminal:
            print(_CLEAR_LINE, end="", file=sys.stderr, flush=True)
