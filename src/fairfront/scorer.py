"""Opens a stored model, with torch only if that model needs it."""

from collections.abc import Sequence
from importlib.util import find_spec

from fairfront.errors import InputError
from fairfront.forward import MLP, Architecture, Member, MlpScorer, Scorer


def load_scorer(architecture: Architecture, member: Member, trust: Sequence[str] | None = ()) -> Scorer:
    """Code outside torch, PyG and fairfront is imported only from the modules that `trust` names; None is all."""
    if architecture.node.get("_target_") == MLP:
        return MlpScorer(architecture, member)
    if not find_spec("torch"):
        raise InputError(f"This detector's model ({architecture.title}) needs torch. Install fairfront in full.")
    from fairfront.models.stored import TorchScorer

    return TorchScorer(architecture, member, trust)
