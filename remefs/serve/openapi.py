"""The API's description, in OpenAPI 3.1, made from the table of operations."""

import inspect
from importlib.metadata import version
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from typing_extensions import TypedDict

from remefs.api.files import Uploaded
from remefs.api.operations import PUBLIC
from remefs.api.schema import arguments_of, result_of

_ERRORS = {
    "400": "The arguments are wrong, or the operation failed.",
    "401": "The token is missing, unknown or revoked.",
    "403": "The token's limits, the Host or the Origin forbid it.",
    "404": "There is no such thing, or this token may not see it.",
    "409": "The file has changed since it was read. Nothing was written.",
    "413": "The request is too large.",
    "503": "Every place for an open vault is in use, or the bucket fails. The message says whether to try again.",
}
_NARROWING = [
    {
        "name": "space",
        "in": "query",
        "description": "The space to work in, from the vault's root, such as shop/ana. By default the token's own.",
        "schema": {"type": "string", "minLength": 1},
    },
    {
        "name": "id",
        "in": "query",
        "description": "Further ids below `space`, each taken as it is. Give a user's id here, since it may hold a /.",
        "schema": {"type": "array", "items": {"type": "string", "minLength": 1, "maxLength": 1024}},
    },
    {
        "name": "folder",
        "in": "query",
        "description": "Limits this call to these folders, within what the token allows.",
        "schema": {"type": "array", "items": {"type": "string", "minLength": 1}},
    },
    {
        "name": "write",
        "in": "query",
        "description": "False limits this call to reading.",
        "schema": {"type": "boolean"},
    },
]
_UPLOADING = [
    {"name": "path", "in": "query", "required": True, "schema": {"type": "string", "minLength": 1}},
    {"name": "replace", "in": "query", "description": "True lets it replace a file.", "schema": {"type": "boolean"}},
]
_VAULT = {"name": "vault", "in": "path", "required": True, "schema": {"type": "string", "minLength": 1}}


class Problem(TypedDict):
    error: str
    kind: str


class VaultNames(TypedDict):
    vaults: list[str]


class Created(TypedDict):
    vault: str
    created: bool


class Deleted(TypedDict):
    vault: str
    deleted: bool


class Health(TypedDict):
    status: str


class _Schemas(GenerateJsonSchema):
    def tuple_schema(self, schema: Any) -> dict[str, Any]:
        """Not every tool reads `prefixItems`, and a pair of one type does without it."""
        described = super().tuple_schema(schema)
        items = described.get("prefixItems")
        if items and all(item == items[0] for item in items) and "items" not in described:
            described["items"] = described.pop("prefixItems")[0]
        return described


def describe(*, many: bool) -> dict[str, Any]:
    types: dict[str, Any] = {"problem": Problem, "vaults": VaultNames, "health": Health, "uploaded": Uploaded}
    if many:
        types |= {"created": Created, "deleted": Deleted}
    for name, operation in PUBLIC.items():
        types |= {f"{name} takes": arguments_of(operation.function), f"{name} gives": result_of(operation.function)}
    schemas, definitions = TypeAdapter.json_schemas(
        [(key, "validation", TypeAdapter(kind)) for key, kind in types.items()],
        ref_template="#/components/schemas/{model}",
        schema_generator=_Schemas,
    )

    def content(key: str) -> dict[str, Any]:
        return {"content": {"application/json": {"schema": schemas[key, "validation"]}}}

    def route(name: str, description: str, gives: dict[str, Any], *errors: str) -> dict[str, Any]:
        failures = {status: {"$ref": f"#/components/responses/{status}"} for status in errors}
        responses = {"200": {"description": "Done."} | gives} | failures
        summary = description.partition("\n")[0]
        return {"operationId": name, "summary": summary, "description": description, "responses": responses}

    paths: dict[str, Any] = {}
    for name, operation in PUBLIC.items():
        required = any(field.is_required() for field in arguments_of(operation.function).model_fields.values())
        post = route(name, inspect.getdoc(operation.function) or "", content(f"{name} gives"), *_ERRORS) | {
            "tags": ["writing" if operation.writes else "reading"],
            "parameters": [_VAULT, *_NARROWING] if many else _NARROWING,
            "requestBody": {"required": required} | content(f"{name} takes"),
        }
        paths[f"{'/vaults/{vault}' * many}/v1/{name}"] = {"post": post}
    upload = route("upload", "Store the body as a file.", content("uploaded"), *_ERRORS) | {
        "tags": ["writing"],
        "parameters": [*([_VAULT] if many else []), *_UPLOADING, *_NARROWING],
        "requestBody": {"content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}},
    }
    paths[f"{'/vaults/{vault}' if many else ''}/v1/upload"] = {"put": upload}
    if many:
        put = route(
            "create_vault", "Make a tenant, unless it exists.", content("created"), "400", "401", "403", "409", "503"
        )
        put["responses"]["201"] = {"description": "It is new."} | content("created")
        errors = ("400", "401", "403", "404", "409", "503")
        delete = route("delete_vault", "Delete a tenant for good, and revoke its tokens.", content("deleted"), *errors)
        named = {"parameters": [_VAULT]}
        paths["/vaults/{vault}"] = {"put": put | named, "delete": delete | named}
    text = {"content": {"text/plain": {"schema": {"type": "string"}}}}
    paths |= {
        "/v1/vaults": {"get": route("vaults", "The vaults that this token may open.", content("vaults"), "401", "403")},
        "/metrics": {"get": route("metrics", "Counts for Prometheus.", text, "401", "403")},
        "/health": {"get": route("health", "Whether the server answers.", content("health"), "403") | {"security": []}},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "remefs", "version": version("remefs"), "description": "Long-term memory for AI agents."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "responses": {status: {"description": why} | content("problem") for status, why in _ERRORS.items()},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
