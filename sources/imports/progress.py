"""Shows a reader's progress, on a terminal or on a page."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from tqdm import tqdm

from sources.kit.reader import Progress, no_progress

_SAVE_EVERY_SECONDS = 1


@contextmanager
def show_progress(stream: TextIO) -> Iterator[Progress]:
    """A bar on a terminal; elsewhere one line for each stage."""
    current = ""
    bar: tqdm[Any] | None = None

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal current, bar
        if stage != current:
            current = stage
            if bar is not None:
                bar.close()
            if stream.isatty():
                bar = tqdm(desc=stage, total=total, file=stream, leave=False, unit="")
            else:
                print(f"{stage}…", file=stream, flush=True)
        if bar is not None:
            bar.total = total
            bar.update(done - bar.n)
            if done == total:
                bar.close()

    try:
        yield report
    finally:
        if bar is not None:
            bar.close()


def saving_progress(save: Callable[[str], object], *, also: Progress = no_progress) -> Progress:
    """Calls `save` with a line of text as each stage begins, and then about once a second."""
    saved_stage, saved_at = "", 0.0

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal saved_stage, saved_at
        also(stage, done, total)
        if stage == saved_stage and time.monotonic() - saved_at < _SAVE_EVERY_SECONDS:
            return
        saved_stage, saved_at = stage, time.monotonic()
        if total:
            save(f"{stage}: {done:,} of {total:,}")
        else:
            save(f"{stage}: {done:,}" if done else stage)

    return report
