"""Hydra's override syntax, with paths and column names taken as typed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from fairfront.api.config import GROUPS, Request
from fairfront.errors import InputError

# Hydra's grammar rejects commas, '=' and non-ASCII letters in these, and would turn 2024_01 into 202401.
_TEXT = re.compile(
    r"out|model|history|id|logger\.project|data\.(path|nodes|edges|separator|encoding|decimal|dates|spam|unknown|columns\..+)"
)
_TEXT_LISTS = re.compile(r"run|trust|groups\.column|data\.(features|ignore|header)")
_RECALL_OF = "limits.recall_of."


@dataclass(frozen=True)
class Arguments:
    request: Request
    grid: list[str]  # overrides with several values
    multirun: bool
    show_config: bool


def parse(command: str, words: Sequence[str]) -> Arguments:
    request, grid, multirun, show_config, rest = Request(command), [], False, False, iter(words)
    for word in rest:
        flag, _, attached = word.partition("=")
        if word in ("-m", "--multirun"):
            multirun = True
        elif flag in ("-c", "--cfg"):
            show_config = bool(attached or next(rest, "job"))
        elif flag in ("-cd", "--config-dir"):
            request = replace(request, config_dir=attached or next(rest, None))
        elif word.startswith("-") and word != "--resolve":
            raise InputError(
                f"There is no option {word}. Keys are written as key=value; see `fairfront {command} --help`."
            )
        elif re.match(r"[+~]*hydra[./]", word):
            request = replace(request, hydra=(*request.hydra, word))
        elif word != "--resolve":
            try:
                request = with_override(request, word)
            except _SeveralValuesError:
                grid.append(word)
    if multirun and command not in ("train", "sweep"):
        raise InputError("-m applies to `fairfront train`.")
    if grid and not (multirun and command == "train"):
        key, _, value = grid[0].partition("=")
        raise InputError(
            f"{grid[0]} gives several values. For a list write '{key}=[{value}]'; for a grid use `fairfront train -m`."
        )
    return Arguments(request, grid, multirun and command == "train", show_config)


class _SeveralValuesError(Exception):
    pass


def with_override(request: Request, word: str) -> Request:
    if word.startswith("~"):
        return request.updated({word[1:].partition("=")[0]: None})
    key, equals, text = (
        word.lstrip("+").rpartition("=") if word.startswith(_RECALL_OF) else word.lstrip("+").partition("=")
    )
    if not (key and equals):
        raise InputError(f"{word!r} is not key=value. For a table, write data.path={word}.")
    is_group = key in GROUPS.get(request.command, ())
    if not is_group and (_TEXT.fullmatch(key) or _TEXT_LISTS.fullmatch(key)):
        return request.updated({key: _text(key, text)})
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
    except HydraException as error:
        raise InputError(f"The value of {word} cannot be read: {str(error).splitlines()[0]}") from error
    if override.is_sweep_override():
        raise _SeveralValuesError
    if key.startswith(_RECALL_OF):
        floors = request.values.get(_RECALL_OF[:-1], {}) | {key.removeprefix(_RECALL_OF): override.value()}
        return request.updated({_RECALL_OF[:-1]: floors})
    return request.updated({key: override.value()})


def _text(key: str, text: str) -> Any:
    if text == "":
        raise InputError(f"{key}= has no value.")
    if text == "null":
        return "none" if key == "history" else None
    if _TEXT_LISTS.fullmatch(key) and text.startswith("[") and text.endswith("]"):
        return [
            _unquoted(item.strip())
            for item in re.findall(r"""\s*'[^']*'|\s*"[^"]*"|[^,]+""", text[1:-1])
            if item.strip()
        ]
    return _unquoted(text)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
