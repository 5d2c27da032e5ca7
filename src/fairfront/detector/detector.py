"""A detector's folder: its description, its model, the model's checkpoint and a card for people."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from fairfront import migration
from fairfront.data.recipe import Recipe
from fairfront.detector.card import model_card
from fairfront.errors import InputError
from fairfront.files import atomic, format_of, read_arrays, read_json, write_arrays, write_json
from fairfront.forward import Member
from fairfront.front.run import Blueprint
from fairfront.front.selection import Description

FILES = DESCRIPTION, MODEL, CHECKPOINT, CARD = "detector.json", "model.safetensors", "weights.ckpt", "MODEL_CARD.md"
_REMEDY = "Restore the folder, or export it again with fairfront select, which also sets another budget=."


@dataclass(frozen=True)
class _Model:
    """`model.safetensors`: all that scores, and what the other files must hold to belong with it."""

    blueprint: Blueprint
    member: Member
    terms: dict[str, Any]
    checkpoint: str  # its SHA-256


@dataclass(frozen=True)
class StoredDetector:
    description: Description
    blueprint: Blueprint
    member: Member
    checkpoint: bytes  # the same weights for Lightning, which scoring never opens

    @property
    def recipe(self) -> Recipe:
        return self.blueprint.recipe

    @property
    def name(self) -> str:
        """Its id, which every search uses again, and a digest that tells it from its namesakes."""
        return f"{self.description.id}-{hashlib.sha256(repr(_terms(self.description)).encode()).hexdigest()[:8]}"

    @classmethod
    def load(cls, path: str | Path) -> Self:
        folder = Path(path).expanduser()
        if (folder / "front.json").exists():
            raise InputError(f"{path} is a run, not a detector. Export one first: fairfront select run={path}")
        description = read_json(folder / DESCRIPTION, Description)
        if not (folder / CHECKPOINT).is_file():
            raise InputError(f"{folder / CHECKPOINT} is missing. {_REMEDY}")
        checkpoint, released = (folder / CHECKPOINT).read_bytes(), format_of(folder / MODEL) == 1
        if released != (format_of(folder / DESCRIPTION) == 1):
            raise _foreign(folder / DESCRIPTION, "its format")
        if released:
            recipe, architecture, member = migration.read_model(folder / MODEL, folder / CHECKPOINT)
            if set(description.groups.get("validation", ())) != set(recipe.groups):
                raise _foreign(folder / DESCRIPTION, "its groups")
            return cls(description, Blueprint(recipe, architecture), member, checkpoint)
        model = read_arrays(folder / MODEL, _Model)
        if changed := [name for name, value in _terms(description).items() if model.terms.get(name) != value]:
            raise _foreign(folder / DESCRIPTION, f"its {', '.join(changed)}")
        if hashlib.sha256(checkpoint).hexdigest() != model.checkpoint:
            raise _foreign(folder / CHECKPOINT, "its content")
        return cls(description, model.blueprint, model.member, checkpoint)

    def save(self, path: str | Path) -> None:
        """Write the folder whole, or not at all."""
        folder = Path(path).expanduser()
        if folder.exists() and (folder.is_file() or any(folder.iterdir())):
            raise InputError(f"{path} exists already. Choose another out=, or remove it.")
        digest = hashlib.sha256(self.checkpoint).hexdigest()
        with atomic(folder.absolute()) as scratch:
            write_arrays(scratch / MODEL, _Model(self.blueprint, self.member, _terms(self.description), digest))
            write_json(scratch / DESCRIPTION, self.description)
            (scratch / CHECKPOINT).write_bytes(self.checkpoint)
            (scratch / CARD).write_text(model_card(self.description), encoding="utf-8")


def _terms(description: Description) -> dict[str, Any]:
    """What decides the flags, and names the detector. The stated figures are false for any other values."""
    return {
        "id": description.id,
        "threshold": description.threshold,
        "budget": description.budget,
        "tiers": {name: tier.threshold for name, tier in description.tiers.items()},
        "view": description.view,
        "seed": description.seed,
        "data": description.data.sha256,
    }


def _foreign(path: Path, what: str) -> InputError:
    return InputError(
        f"{path} does not belong with the {MODEL} beside it, to judge by {what}: "
        f"one of them was changed, or comes from another detector. {_REMEDY}"
    )
