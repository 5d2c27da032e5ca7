"""Which column of a training table plays which role, and why each of the others is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairfront.data.options import DataOptions
from fairfront.data.records import IDS
from fairfront.errors import InputError
from fairfront.options import listed
from fairfront.tables import Table

ROLES = {
    "reviews": (
        "user_id",
        "product_id",
        "review_id",
        "rating",
        "date",
        "label",
        "split",
        "weight",
        "label_date",
        "text",
    ),
    "graph": ("node_id", "label", "split"),
}
_OF_LABELS = ("label", "weight", "label_date")
_TITLES = {
    "user_id": "reviewer",
    "product_id": "product",
    "review_id": "review's id",
    "node_id": "node's id",
    "weight": "sampling weight of the label",
    "label_date": "date on which the label became known",
    "score": "score of the detector that exists",
    "flag": "flag of the detector that exists",
}
_LINK = re.compile(
    r"(.* )?(device|deviceid|ip|ipv4|ipv6|ipaddress|address|addr|card|iban|phone|e ?mail|fingerprint|cookie|imei|idfa)"
    r"( (id|uuid|hash|address|addr|number|no|fingerprint|token|key))*"
)
_TEXT = re.compile(r"(review ?)?(text|body|content|comment)s?|review")
_PRODUCT = re.compile(
    r".*\b(prod|product|item|asin|sku|business|listing|hotel|restaurant|place|shop|store|app|movie).*"
)


@dataclass(frozen=True)
class Roles:
    columns: dict[str, str]  # role: column
    features: list[str]
    links: list[str]
    listing: dict[str, str]  # every column: its role, or why it is left out


def find_columns(table: Table, options: DataOptions, roles: Sequence[str], needed: Sequence[str]) -> dict[str, str]:
    """The table's column for each role that it fills.

    A column that is needed, or that the user named, must be there, unless the table of labels may have it.
    """
    found = {}
    for role in roles:
        named = getattr(options.columns, role)
        must = (named or role in needed) and not (options.labels is not None and role in _OF_LABELS)
        if column := table.require(named or role, f"data.columns.{role}") if must else table.find(named or role):
            found[role] = column
    return found


def find_roles(table: Table, kind: str, options: DataOptions, groups: Sequence[str]) -> Roles:
    grouped, ignored, features, links = (
        [table.require(name, key) for name in names]
        for key, names in (
            ("groups.column", groups),
            ("data.ignore", listed(options.ignore)),
            ("data.features", listed(options.features)),
            ("data.links", listed(options.links)),
        )
    )
    if kind == "graph" and links:
        raise InputError("data.links applies to reviews. In a plain graph, add the ties to data.edges.")
    named = [role for role in ("weight", "score", "flag") if getattr(options.columns, role)]
    columns = find_columns(table, options, [*ROLES[kind], *named], ("user_id", "label"))
    # A column that the user gave another job keeps it, whatever its name suggests.
    columns = {
        role: name
        for role, name in columns.items()
        if role in ("user_id", "label", *named)
        or not (name in ignored or (role in ("weight", "label_date", "text") and name in (*features, *grouped)))
    }
    for name in (*features, *links):
        if name in (*columns.values(), *grouped):
            raise InputError(
                f"Column {name!r} has a role already, so it cannot be in data.features or data.links. "
                "To let a detector use the group, set groups.aware=true."
            )
    spare = [name for name in table.columns if name not in (*columns.values(), *grouped, *ignored, *features, *links)]
    reason = "left out: it has no role; list it in data.features, or in data.links if it ties accounts together"
    if kind == "reviews":
        _refuse_unnamed_product(table, columns, spare)
        if "text" not in columns and (texts := [n for n in spare if _is(_TEXT, n) and table.kind_of(n) == "text"]):
            columns["text"] = texts[0]
        if options.links is None:
            links = [name for name in spare if _is(_LINK, name)]
    elif options.features is None:
        # Row numbers and ids often follow the label, and say nothing of a new node.
        ids = (*table.unnamed, *(table.find(name) for name in ("id", "index", "Unnamed: 0", *IDS)))
        features, reason = [name for name in spare if name not in ids], "left out: an id says nothing of a new node"
    else:
        reason = "left out: data.features does not list it"
    # Sorted, so that the order of the file's columns changes nothing.
    features, links = (sorted(set(names) - set(ignored)) for names in (features, links))
    listing = (
        dict.fromkeys(table.columns, reason)
        | dict.fromkeys(ignored, "left out: data.ignore lists it")
        | dict.fromkeys(features, "feature")
        | dict.fromkeys(links, "link between accounts")
        | dict.fromkeys(grouped, "group")
        | {name: _TITLES.get(role, role) for role, name in columns.items()}
    )
    return Roles(columns, features, links, listing)


def _refuse_unnamed_product(table: Table, columns: dict[str, str], spare: list[str]) -> None:
    """A table with no product is one product's, unless a column looks as if it names one."""
    if "product_id" not in columns and (likely := next((name for name in spare if _is(_PRODUCT, name)), None)):
        raise InputError(
            f"There is no column 'product_id' in {table.name}. If {likely!r} is the product, set "
            f"data.columns.product_id={likely}; if all the reviews are of one product, set data.ignore={likely}."
        )


def _is(pattern: re.Pattern[str], name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()
    return bool(pattern.fullmatch(words))
