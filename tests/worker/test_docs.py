"""Holds the docs to the code. `python -m tests.worker.test_docs` rewrites the flags' schemas."""

import json
import re
from pathlib import Path
from typing import get_args

import pytest
from jsonschema import Draft202012Validator
from pydantic import SecretStr

from flagline.cli.settings import Settings, load_settings
from flagline.worker.details import MAX_URL_CHARS
from flagline.worker.events import MAX_DEPTH, MAX_ID_CHARS, Event, EventDecoder, Reason
from flagline.worker.flagging import flag_id
from flagline.worker.flags import Flag, Notice
from flagline.worker.settings import EventSettings

DOCS = Path(__file__).parents[2] / "docs"
INTEGRATING = (DOCS / "integrating.md").read_text(encoding="utf-8")
GENERATED = {"flag": Flag, "notice": Notice}


def published(name):
    return json.loads((DOCS / "schemas" / f"{name}.json").read_text(encoding="utf-8"))


def generated(name):
    return {"$schema": Draft202012Validator.META_SCHEMA["$id"]} | GENERATED[
        name
    ].model_json_schema()


def examples(language):
    return re.findall(f"```{language}\n(.*?)```", INTEGRATING, re.S)


def is_readable(event):
    return not EventDecoder(EventSettings()).decode([json.dumps(event).encode()]).unreadable


@pytest.mark.parametrize("name", GENERATED)
def test_the_output_schemas_are_those_of_the_code(name):
    assert published(name) == generated(name)


def test_the_event_schema_agrees_with_the_decoder():
    schema, longest = published("event"), EventSettings().max_text_chars
    assert schema["properties"].keys() == Event.__annotations__.keys()
    assert schema["properties"]["url"]["maxLength"] == MAX_URL_CHARS
    events = [
        *({"id": it, "text": ""} for it in (1, "", None, 1.5, True)),
        *({"id": "x" * length, "text": ""} for length in (MAX_ID_CHARS, MAX_ID_CHARS + 1)),
        *({"id": 1, "text": it} for it in (None, 1, "x" * longest, "x" * (longest + 1))),
        *({"id": 1, "type": it} for it in schema["properties"]["type"]["enum"]),
        {"text": ""},
        [],
    ]
    assert list(map(Draft202012Validator(schema).is_valid, events)) == list(
        map(is_readable, events)
    )


def test_the_stated_nesting_limit_is_the_parsers():
    def nested(levels):
        return {"id": 1, "text": "", "more": json.loads("[" * (levels - 1) + "]" * (levels - 1))}

    assert is_readable(nested(MAX_DEPTH))
    assert not is_readable(nested(MAX_DEPTH + 2))


def test_the_examples_are_valid(tmp_path):
    event, flag = map(json.loads, examples("json"))
    Draft202012Validator(published("event")).validate(event)
    assert Flag.model_validate(flag).model_dump(mode="json") == flag
    assert flag["flag_id"] == flag_id(event["id"], event["text"])
    for example in examples("toml"):
        (tmp_path / "flagline.toml").write_text(example)
        assert load_settings(tmp_path / "flagline.toml") != load_settings()


def test_every_dead_letter_reason_is_listed():
    assert [
        reason for reason in get_args(Reason.__value__) if f"| `{reason}` |" not in INTEGRATING
    ] == []


def test_every_setting_is_listed_with_its_default():
    def spelled(default):
        plain = default.get_secret_value() if isinstance(default, SecretStr) else default
        return "" if plain in (None, {}) else json.dumps(plain).strip('"')

    page = (DOCS / "settings.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| (?:`(.*?)` )?\|", page, re.M))
    assert listed == {name: spelled(field.default) for name, field in Settings.model_fields.items()}


if __name__ == "__main__":
    for name in GENERATED:
        (DOCS / "schemas" / f"{name}.json").write_text(json.dumps(generated(name), indent=2) + "\n")
