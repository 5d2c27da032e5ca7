"""A page is sent to others, so it holds no absolute path of the machine that made it, and no password."""

import re
from pathlib import Path
from typing import Any

import yaml

from fairfront.tables import redacted

_FOLDERS = re.compile(
    r"""(?<=["'])(?:/[^/"'\n]+)+(?=/)"""  # between quotes, a folder's name may hold spaces
    r"""|(?<=://)/*(?=/)(?:/[^/\s]+)+(?=/)"""  # in a URL such as sqlite:////home/me/a.db
    r"""|(?<![\w.:/)\]…])(?:/[^/\s<>]+)+(?=/)"""
)
_SECRET = re.compile(r"passw|secret|token|api_?key", re.IGNORECASE)


def scrubbed(text: str) -> str:
    """Prose, with each absolute path cut to its last name."""
    return _FOLDERS.sub("…", "\n".join(map(redacted, text.split("\n"))))


def scrubbed_value(text: str) -> str:
    """A value that may be one whole path, spaces included."""
    return f"…/{Path(text).name}" if text.startswith("/") else scrubbed(text)


def shown_config(path: Path) -> str:
    def walk(node: Any, key: object = "") -> Any:
        if isinstance(node, dict):
            return {name: walk(value, name) for name, value in node.items()}
        if isinstance(node, list):
            return [walk(value, key) for value in node]
        return ("***" if _SECRET.search(str(key)) else scrubbed_value(node)) if isinstance(node, str) else node

    try:
        config = yaml.load(path.read_bytes(), yaml.CSafeLoader)
    except (OSError, yaml.YAMLError):
        return f"{path.name} is missing or damaged."
    return yaml.dump(walk(config), Dumper=yaml.CSafeDumper, allow_unicode=True, sort_keys=False)


def shown_folder(path: Path) -> str:
    """From the working folder if it lies within, as the next command is most likely typed there; else its name."""
    path, here = path.resolve(), Path.cwd()
    within = here in path.parents and here not in (Path(here.anchor), *Path.home().parents)
    return str(path.relative_to(here)) if within else path.name
