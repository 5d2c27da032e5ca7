"""The bodies in `/openapi.json`, with the fields that this detector reads."""

from typing import Any

from fairfront.serve.columns import ReviewColumns

Schema = dict[str, Any]
_ID, _NUMBER = {"type": ["string", "integer", "null"]}, {"type": ["number", "null"]}
_STAMP = {"type": ["string", "number"], "description": "A date or a stamp; UTC unless it has an offset"}
_ROLES = {"date": _STAMP, "rating": _NUMBER, "score": _NUMBER, "text": {"type": ["string", "null"]}}
_ANSWER = {
    "review_id": {"type": "string"},
    "score": {"type": "number"},
    "flag": {"enum": [0, 1]},
    "group": {"type": ["string", "null"]},
    "reasons": {"type": "array", "items": {"type": "string"}, "description": "Empty unless the review is flagged"},
    "action": {"enum": ["remove", "moderate", None], "description": "Only from a detector with two thresholds"},
}


def of_score(columns: ReviewColumns) -> Schema:
    recipe = columns.recipe
    review = {columns.fields[role]: _ROLES.get(role, _ID) for role in ("review_id", *recipe.columns)}
    review |= {name: _NUMBER if levels is None else _ID for name, levels in recipe.categories.items()}
    review |= dict.fromkeys([*recipe.links, *recipe.rule.columns], _ID)
    required = [name for name in review if name not in (columns.fields["review_id"], *columns.optional_groups)]
    return {
        "requestBody": {"required": True, **_one_or_many(review, required)},
        "responses": {"200": _one_or_many(_ANSWER, list(_ANSWER)[:-1])},
    }


def of_labels(columns: ReviewColumns) -> Schema:
    label = {"type": ["integer", "boolean", "string", "null"], "description": "1 is spam; null takes a label back"}
    roles = {"review_id": _ID, "user_id": _ID, "label": label, "label_date": _STAMP, "weight": _NUMBER}
    verdict = {columns.fields[role]: schema for role, schema in roles.items()}
    return {"requestBody": {"required": True, **_one_or_many(verdict, [columns.fields["label"]])}}


def _one_or_many(properties: Schema, required: list[str]) -> Schema:
    one = {"type": "object", "properties": properties, "required": required}
    return {"content": {"application/json": {"schema": {"oneOf": [one, {"type": "array", "items": one}]}}}}
