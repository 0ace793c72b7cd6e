"""The shipped OpenAPI description, as a strict judge of requests and replies."""
import json
import re

import jsonschema
import yaml

from busy_site import SHIPPED

TEXT = (SHIPPED / "openapi.yaml").read_text()
DOCUMENT = yaml.safe_load(TEXT)
SCHEMAS = DOCUMENT["components"]["schemas"]
OPERATIONS = {f"{method.upper()} {path}": operation for path, item in DOCUMENT["paths"].items()
              for method, operation in item.items() if method != "parameters"}


def resolved(node):
    if "$ref" not in node:
        return node
    _, _, kind, name = node["$ref"].split("/")
    return DOCUMENT["components"][kind][name]


class Judge:
    """It allows no key that is not described, and notes what it has yet to see."""

    def __init__(self):
        self.unseen_operations = set(OPERATIONS)
        self.unseen_keys = set()
        self.validator = jsonschema.validators.extend(jsonschema.Draft4Validator,
                                                      {"x-key": self.note_key})
        for name, schema in SCHEMAS.items():
            self.closed(schema, name)

    def note_key(self, _validator, key, value, _schema):
        if value is not None:
            self.unseen_keys.discard(key)

    def closed(self, schema, owner=None, notes=True):
        """As JSON Schema, with no reference and no allOf."""
        if "$ref" in schema:
            return self.closed(resolved(schema), schema["$ref"].split("/")[-1], notes)
        schema = dict(schema)
        if "properties" in schema:
            schema["properties"] = {
                key: {**self.closed(one, owner, notes), "x-key": f"{owner}.{key}"}
                for key, one in schema["properties"].items()}
            schema.setdefault("additionalProperties", False)
            if notes:
                self.unseen_keys.update(one["x-key"] for one in schema["properties"].values())
        if parts := [self.closed(part, owner, notes) for part in schema.pop("allOf", [])]:
            schema.update(
                type="object",
                additionalProperties=any(part["additionalProperties"] for part in parts),
                required=[key for part in parts for key in part.get("required", [])],
                properties={key: one for part in parts for key, one in part["properties"].items()})
        if "items" in schema:
            schema["items"] = self.closed(schema["items"], owner, notes)
        if "oneOf" in schema:
            schema["oneOf"] = [self.closed(one, owner, notes) for one in schema["oneOf"]]
        if schema.pop("nullable", False):
            schema["type"] = [schema["type"], "null"]
        return schema

    def check_body(self, content, body):
        self.validator(self.closed(content["schema"], notes=False)).validate(body)

    def check(self, method, path, body, reply):
        names = [name for name in OPERATIONS if re.fullmatch(
            "[^/]+".join(map(re.escape, re.split(r"\{\w+\}", name))), f"{method} {path}")]
        if not names:
            assert reply.status in [404, 405], f"{method} {path} is not described"
            return self.check_body({"schema": SCHEMAS["Error"]}, json.loads(reply.text))
        (name,) = names
        operation = OPERATIONS[name]
        responses = operation["responses"]
        anywhere = reply.status in [403, 413, 415]
        content = resolved(responses["default" if anywhere else str(reply.status)])["content"]
        is_json = reply.type == "application/json"
        self.check_body(content[reply.type], json.loads(reply.text) if is_json else reply.text)
        if reply.status == 200:
            self.unseen_operations.discard(name)
        if reply.status == 200 and body is not None:
            self.check_body(operation["requestBody"]["content"]["application/json"], body)
