"""Public documents, judged by openapi-core, which shares no code with the importer."""

import csv
import json
import re
from types import SimpleNamespace

import pytest
import yaml
from jsonschema_path import SchemaPath
from openapi_core import Config, OpenAPI
from openapi_core.testing import MockRequest

from tests.tools.importers.examples import example
from tools.caller import Caller
from tools.deadlines import Deadline
from tools.importers.openapi.document import MAX_SCHEMA_CHARACTERS
from tools.kinds.registry import kind_named
from tools.models import Tool
from tools.outbound.addresses import AddressPolicy
from tools.schemas.arguments import Parameters

DOCUMENTS = [
    "alertmanager.yaml",
    "authentik.yaml",
    "circular-request-bodies.json",
    "museum.yaml",
    "petstore.yaml",
    "qdrant.json",
    "slack-web.json",
    "star-trek.json",
    "twilio-verify.yaml",
]
NOT_VALIDATED = {
    "directCircular",  # Each node requires a parent, so no finite value is valid.
    "flows_instances_import_create",  # The validator does not read `true` in a multipart field as a boolean.
}


def restated(swagger):
    """openapi-core reads only OpenAPI 3. This covers what the corpus uses of 2.0."""
    spec = json.loads(json.dumps(swagger).replace("#/definitions/", "#/components/schemas/"))
    for item in spec["paths"].values():
        shared = item.pop("parameters", [])
        for operation in item.values():
            parameters, form = [], {"type": "object", "properties": {}, "required": []}
            for entry in shared + operation.get("parameters", []):
                entry = swagger["parameters"][entry["$ref"].split("/")[-1]] if "$ref" in entry else entry
                schema = {key: entry[key] for key in ("type", "items", "format", "enum") if key in entry}
                if entry["in"] == "body":
                    operation["requestBody"] = {"content": {"application/json": {"schema": entry["schema"]}}}
                elif entry["in"] == "formData":
                    form["properties"][entry["name"]] = schema
                    form["required"] += [entry["name"]] * entry.get("required", False)
                    operation["requestBody"] = {
                        "content": {"application/x-www-form-urlencoded": {"schema": form}}
                    }
                else:
                    parameters.append(
                        entry | {"schema": schema, "explode": entry.get("collectionFormat") == "multi"}
                    )
            operation["parameters"] = parameters
    components = {"schemas": spec["definitions"], "securitySchemes": spec.get("securityDefinitions", {})}
    return {"openapi": "3.0.3", "info": spec["info"], "paths": spec["paths"], "components": components}


def validator_for(spec, path, method, server):
    """For one operation, because finding it among a thousand paths takes the validator most of its time."""
    item = {key: value for key, value in spec["paths"][path].items() if key in ("parameters", method)}
    item[method] = {key: value for key, value in item[method].items() if key != "servers"}
    narrowed = spec | {"paths": {path: item}, "servers": [{"url": server}]}
    return OpenAPI(SchemaPath.from_dict(narrowed), Config(spec_validator_cls=None))


def call_with(arguments):
    return SimpleNamespace(
        arguments=arguments,
        caller=Caller(0, 0, "", "owner", True),
        deadline=Deadline(30),
        network=AddressPolicy.allowing(["127.0.0.1"]),
        metadata={},
        detail={},
        secret=lambda use, host: "user:value",
        conceal=lambda value: None,
    )


@pytest.mark.filterwarnings("ignore:Unsupported scheme type")
@pytest.mark.parametrize("file", DOCUMENTS)
def test_every_operation_imports_and_makes_valid_requests(team, upstream, corpus, file):
    text = (corpus / "openapi" / file).read_text()
    index = {
        row["file"]: row for row in csv.DictReader((corpus / "openapi/index.tsv").open(), delimiter="\t")
    }
    server = f"{upstream.url}/base"
    outcome = team.owner.api.ok("POST", "/imports", {"source": text, "base_url": server})
    assert (outcome["skipped"], len(outcome["created"])) == ([], int(index[file]["operations"]))

    spec = (
        json.loads(text)
        if file.endswith("json")
        else json.loads(json.dumps(yaml.load(text, yaml.CSafeLoader), default=str))
    )
    spec = restated(spec) if "swagger" in spec else spec
    paths = {re.sub(r"\{.*?\}", "{}", path): path for path in spec["paths"]}
    problems = {}
    for tool in Tool.objects.filter(workspace=team.workspace, source="openapi").select_related("current"):
        definition, (_, method, path) = tool.latest.definition, tool.origin.split(" ")
        assert "token_url" not in (definition.auth or {})  # It would name a host that is not this test's.
        assert (
            len(json.dumps(definition.parameters, separators=",:", ensure_ascii=False))
            <= MAX_SCHEMA_CHARACTERS
        )
        run, parameters = kind_named("http").prepare(definition), Parameters(definition.input_schema)
        validator = validator_for(spec, paths[path], method.lower(), server)
        for everything in (False, True):
            run(call_with(parameters.accept(example(definition.input_schema, everything=everything))))
            sent = upstream.requests.pop()
            seen = {"args": sent.query, "headers": sent.headers.items(), "data": sent.body}
            try:
                validator.validate_request(
                    MockRequest(
                        upstream.url,
                        sent.method,
                        sent.path,
                        content_type=sent.headers["Content-Type"] or "",
                        **seen,
                    )
                )
            except Exception as error:
                problems[tool.name] = str(error)[:400]
    assert problems.keys() <= NOT_VALIDATED, problems
