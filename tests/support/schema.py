"""Checks a JSON report against the published schema."""
import json

import jsonschema
from harness import ROOT


def close_objects(schema):
    """Readers must allow new keys, but we must not print one that the schema lacks."""
    if not isinstance(schema, dict):
        return schema
    closed = {key: close_objects(value) for key, value in schema.items()}
    return closed | {"additionalProperties": False} if "properties" in schema else closed


def validate_report(document):
    schema = json.loads((ROOT / "docs" / "report.schema.json").read_text())
    jsonschema.validate(document, close_objects(schema))
    return document
