from pathlib import Path

import pytest
import yaml

from fairfront.models import build_network, variants

CONF = Path(__file__).parents[2] / "conf" / "model"


@pytest.fixture
def network_of():
    """The network of a model's config, or of an instance, for a part."""

    def build(model, part, variant=0, **keys):
        named = isinstance(model, str)
        node = yaml.safe_load((CONF / f"{model if named else 'module'}.yaml").read_text()) | keys
        return build_network(variants(node, part, part, None if named else model)[variant], part, 0)

    return build
