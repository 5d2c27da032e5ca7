"""Printing. Users' text is never read as markup or as control codes."""

import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text


def say(line: str = "", style: str = "") -> None:
    """Prose wraps between words on a terminal. A "bold" line may be a command to copy, so it is never broken."""
    text = _text(line, "bold" if style == "heading" else style)
    Console(highlight=False).print(text, soft_wrap=style == "bold" or not sys.stdout.isatty())


def caution(*sentences: str) -> None:
    for sentence in sentences:
        say(f"! {sentence}", "yellow")


def pointers(files: Mapping[str, object], next: str | None = None) -> None:
    """The last lines of a screen: what was written, and the command that follows."""
    lines = {**files, "Next": next} if next else files
    say()
    for name, where in lines.items():
        say(f"{name + ':':<{max(map(len, lines)) + 1}} {where}", "bold")


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], text: int = 1) -> None:
    """The first `text` columns are words, and the rest figures."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for i, name in enumerate(header):
        grid.add_column(_text(name), justify="left" if i < text else "right", overflow="fold")
    for row in rows:
        grid.add_row(*map(_text, row))
    say(f"\n{title}", "heading")
    Console(highlight=False, width=None if sys.stdout.isatty() else 120).print(grid)


@contextmanager
def progress() -> Iterator[Callable[[str, int, int], None]]:
    """Bars on a terminal. In a log, a line as each stage starts, and then every ten seconds."""
    if not sys.stderr.isatty():
        shown: dict[str, float] = {}

        def log(stage: str, done: int, total: int) -> None:
            if stage not in shown or time.monotonic() - shown[stage] > 10:
                print(f"{stage} {done}/{total}" if stage in shown else f"{stage} ...", file=sys.stderr, flush=True)
                shown[stage] = time.monotonic()

        yield log
        return
    from rich.progress import Progress, TaskID

    tasks: dict[str, TaskID] = {}
    with Progress(console=Console(stderr=True), transient=True, refresh_per_second=4) as bars:

        def draw(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield draw


def printable(text: str) -> str:
    """Users' text must not reach a terminal as control codes."""
    return "".join(c if c.isprintable() or c == "\n" else " " for c in text)


def _text(line: str, style: str = "") -> Text:
    return Text(printable(line), style)
