"""From the shell's words to Hydra's, with paths and column names taken as typed and no key needing `+`."""

import argparse
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser

from fairfront.api.config import explained
from fairfront.api.request import RECALL_OF, Request, key_of
from fairfront.errors import InputError

# Hydra's grammar rejects commas, '=' and non-ASCII letters in these, and would turn 2024_01 into 202401.
_TEXT = re.compile(
    r"out|model|history|save_state|store|host|id|logger\.project"
    r"|data\.(?!(kind|size|footer|repeats|mask|label_delay|columns)$).+"
)
_TEXT_LISTS = re.compile(r"run|trust|groups\.column|data\.(features|ignore|header|links)")
_HYDRA_KEY = re.compile(r"[\w.@/$-]+", re.ASCII)
_SHOWING = ("-c", "--cfg", "--resolve", "-p", "--package", "-i", "--info", "--hydra-help")  # these run nothing


@dataclass(frozen=True)
class Arguments:
    request: Request
    multirun: bool
    showing: list[str]  # Hydra's flags that print something, with their values


def parse(command: str, words: Sequence[str]) -> Arguments:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--multirun", "-m", action="store_true")
    parser.add_argument("--run", "-r", action="store_true")
    parser.add_argument("--config-name", "-cn")
    parser.add_argument("--config-path", "-cp", type=os.path.abspath)
    parser.add_argument("--config-dir", "-cd", type=os.path.abspath)
    is_showing = [word.partition("=")[0] in _SHOWING for word in words]
    # A word without "=" that follows one of these flags is its value.
    is_showing = [
        flag or (after and not re.search("^[-~]|=", word))
        for word, flag, after in zip(words, is_showing, [False, *is_showing], strict=False)
    ]
    try:
        flags, rest = parser.parse_known_args([w for w, shows in zip(words, is_showing, strict=True) if not shows])
    except argparse.ArgumentError as error:
        raise InputError(f"The {error}.") from error
    request = Request(
        command, config_name=flags.config_name, config_path=flags.config_path, config_dir=flags.config_dir
    )
    for word in rest:
        request = _with_word(request, word)
    multirun = flags.multirun or ("hydra.mode=MULTIRUN" in rest and command != "sweep")
    return Arguments(request, multirun, [word for word, shows in zip(words, is_showing, strict=True) if shows])


def _with_word(request: Request, word: str) -> Request:
    if word.startswith("-"):
        raise InputError(f"There is no option {word}. Keys are key=value; see `fairfront {request.command} --help`.")
    key = key_of(word)
    if not word.startswith("~") and (not key or "=" not in word or re.match(r"\w+://|[^=]*\?(table|query)$", key)):
        raise InputError(f"{word!r} is not key=value. For a table, write data.path={word}.")
    if re.match(r"hydra[./]", key) or _is_own_group(request, key):
        return request.overlaid([word])
    if word.startswith("~"):
        return request.overlaid([word]) if key in request.groups else request.overlaid(values={key: None})
    key, _, text = (str.rpartition if key.startswith(RECALL_OF) else str.partition)(word.lstrip("+"), "=")
    if key in request.groups:
        return request.overlaid([f"{key}={'none' if text == 'null' else text}"])
    if _TEXT.fullmatch(key) or _TEXT_LISTS.fullmatch(key):
        return request.overlaid(values={key: _text(key, text)})
    if key.startswith(f"{RECALL_OF}."):
        floors = request.values.get(RECALL_OF, {}) | {key.removeprefix(f"{RECALL_OF}."): _value(request, text)}
        return request.overlaid(values={RECALL_OF: floors})
    if not _HYDRA_KEY.fullmatch(key):
        return request.overlaid(values={key: _value(request, text)})
    if re.fullmatch(r"\$\{oc\.env:[\w,.-]*\}", text):  # a variable is text, and this key may take a number or a list
        text = f"'${{oc.decode:{text}}}'"
    return request.overlaid([f"++{key}={text}"])


def _is_own_group(request: Request, key: str) -> bool:
    """Whether a key chooses from a config group of the user's, or places one, as only Hydra's own syntax can."""
    own = key not in (*request.groups, "model", "out") and any(Path(f, key).is_dir() for f in request.folders)
    return not key.startswith(RECALL_OF) and (own or bool(re.fullmatch(r"[\w-]+[/@][\w./@-]+", key)))


def _value(request: Request, text: str) -> Any:
    with explained(request):
        override = OverridesParser.create().parse_override(f"key={text}")
    return text if override.is_sweep_override() else override.value()


def _text(key: str, text: str) -> Any:
    if text in ("", "???"):  # the second is Hydra's mark for a missing value
        raise InputError(f"{key}= has no value.")
    if text == "null":
        return "none" if key == "history" else None
    if _TEXT_LISTS.fullmatch(key) and text.startswith("[") and text.endswith("]"):
        items = re.findall(r"""\s*'[^']*'|\s*"[^"]*"|[^,]+""", text[1:-1])
        return [_unquoted(item.strip()) for item in items if item.strip()]
    return _unquoted(text)


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text
