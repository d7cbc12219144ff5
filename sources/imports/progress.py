"""Shows a reader's progress to whoever started it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

from tqdm import tqdm

from sources.readers.base import Progress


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
