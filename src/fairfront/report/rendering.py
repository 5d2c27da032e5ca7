"""A page is one offline file that holds its own style, script and data, and may load nothing else."""

import base64
import hashlib
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from fairfront.files import write_bytes
from fairfront.report import words
from fairfront.report.private import scrubbed, scrubbed_value

_HERE = Path(__file__).parent


def write_page(path: Path, template: str, assets: Sequence[str], data: object, **context: object) -> None:
    """`data` is for the scripts among `assets`, and `context` for the template, which needs a `title` and `facts`."""
    style, script = (
        "\n".join((_HERE / "assets" / name).read_text("utf-8") for name in names if name.endswith(kind))
        for names, kind in ((("page.css", *assets), ".css"), (("elements.js", *assets), ".js"))
    )
    templates = Environment(
        loader=FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        optimized=False,  # each template is rendered once, so folding its constants only costs time
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        {f.__name__: f for f in (words.label, words.phrase, scrubbed, scrubbed_value)},
        count="{:,}".format,
    )
    page = templates.get_template(template).render(
        policy=f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "img-src data:; base-uri 'none'; form-action 'none'",
        style=style,
        script=script,
        # NaN becomes null, and nothing in it can end its script element.
        data=msgspec.json.encode(data, enc_hook=_plain).decode().replace("<", "\\u003c"),
        **context,
    )
    write_bytes(path, page.encode())


def _plain(value: np.ndarray | np.generic) -> object:
    return value.tolist()


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
