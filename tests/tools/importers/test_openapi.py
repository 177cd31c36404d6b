import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hive.common.errors import Problem
from tests.support.upstream import Reply
from tools.importers.found import Source
from tools.importers.sources import Reader
from tools.schemas.checking import check_input_schema

TEXT = {"type": "string"}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


def body(schema, media="application/json"):
    return {"requestBody": {"required": True, "content": {media: {"schema": schema}}}}


@pytest.fixture
def document(upstream):
    def make(paths, **more):
        return {
            "openapi": "3.0.3",
            "info": {"title": "Shop API"},
            "servers": [{"url": upstream.url}],
            "paths": paths,
        } | more

    return make


def test_a_declared_path_parameter_may_follow_a_colon(team, upstream, bring, document):
    operation = {"operationId": "cancel", "parameters": [{"name": "id", "in": "path", "schema": TEXT}]}
    bring(document({"/jobs/:id/:cancel": {"post": operation}}))
    team.run("cancel", {"id": "7"})
    assert upstream.requests[-1].path == "/jobs/7/:cancel"


def test_a_quoted_number_is_read_as_the_number(bring, saved, document):
    size = {"type": "integer", "minimum": "0.5", "maximum": "100", "multipleOf": "few", "enum": ["10", "20"]}
    schema = {"properties": {"size": size, "code": TEXT | {"maxLength": "3", "enum": ["10"]}}}
    bring(document({"/pots": {"post": {"operationId": "add", **body(schema)}}}))
    assert saved("add")["input_schema"]["properties"] == {
        "size": {"type": "integer", "minimum": 0.5, "maximum": 100, "enum": [10, 20]},
        "code": TEXT | {"maxLength": 3, "enum": ["10"]},
    }


def test_references_and_all_of_are_resolved_shown_and_sent(team, upstream, bring, saved, document):
    components = {
        "parameters": {"Size": {"name": "size", "in": "query", "schema": ref("Size")}},
        "schemas": {
            "Size": {"type": "string", "enum": ["S", "L"]},
            "Named": {"properties": {"name": TEXT}, "required": ["name"]},
        },
    }
    pot = {
        "allOf": [ref("Named"), {"properties": {"lid": {"allOf": [ref("Size")], "description": "The lid."}}}]
    }
    operation = {
        "operationId": "addPot",
        "parameters": [{"$ref": "#/components/parameters/Size"}],
        **body(pot),
    }
    assert bring(document({"/pots": {"post": operation}}, components=components))["created"] == ["addPot"]
    assert upstream.requests == []
    size = {"type": "string", "enum": ["S", "L"]}
    assert saved("addPot")["input_schema"] == {
        "type": "object",
        "properties": {"size": size, "name": TEXT, "lid": size | {"description": "The lid."}},
        "required": ["name"],
    }
    team.run("addPot", {"size": "L", "name": "n", "lid": "S"})
    assert (upstream.requests[0].target, upstream.requests[0].json) == (
        "/pots?size=L",
        {"name": "n", "lid": "S"},
    )


def test_cycle_is_cut_and_sibling_uses_both_resolve(bring, saved, document):
    schemas = {
        "Shelf": {
            "type": "object",
            "properties": {"books": {"type": "array", "items": ref("Book")}, "best": ref("Book")},
        },
        "Book": {"type": "object", "properties": {"title": TEXT, "shelf": ref("Shelf")}},
    }
    bring(document({"/s": {"put": body(ref("Shelf"))}}, components={"schemas": schemas}))
    fields = saved("put_s")["input_schema"]["properties"]
    assert fields["books"]["items"] == fields["best"]
    assert fields["best"]["properties"] == {
        "title": TEXT,
        "shelf": {"type": "object", "description": "Another Shelf, with the same fields."},
    }


def test_names_are_stable_distinct_and_short(bring, document):
    paths = {
        "/pots/{id}": {"get": {}},
        "/a": {"get": {"operationId": "x" * 79 + "a"}, "put": {"operationId": "x" * 79 + "b"}},
        "/b": {
            "get": {"operationId": "same"},
            "put": {"operationId": "same"},
            "post": {"operationId": "calculator"},
        },
    }
    names = bring(document(paths))["created"]
    assert (names[0], names[-1], len(set(names)), max(map(len, names))) == (
        "get_pots_by_id",
        "shop_calculator",
        6,
        64,
    )
    assert bring(document(paths))["unchanged"] == names


@pytest.mark.parametrize(("servers", "path"), [([], "/a"), ([{"url": "/v2"}], "/v2/a")])
def test_missing_or_relative_server_asks_for_the_base_url(
    upstream, bring, refusal, saved, document, servers, path
):
    source = document({"/a": {"get": {}}}, servers=servers)
    assert "base URL" in refusal(source)["fields"]["base_url"]
    bring(source, base_url=upstream.url)
    assert saved("get_a")["config"]["url"] == upstream.url + path


def test_document_at_a_url_is_relative_to_it(team, upstream, bring, refusal, saved, document):
    upstream.reply(document({"/a": {"get": {}}}, servers=[{"url": "/v2"}]))
    bring(f" {upstream.url}/openapi.json\n")
    assert (saved("get_a")["config"]["url"], len(upstream.requests)) == (f"{upstream.url}/v2/a", 1)
    upstream.handle(lambda _: Reply(status=404))
    assert "404" in refusal(upstream.url)["message"]
    team.allow()
    assert "private address" in refusal(upstream.url)["message"]
    assert [request.method for request in upstream.requests] == ["GET", "GET"]


def test_parameters_in_every_position_are_aliased_and_sent_under_their_real_names(
    team, upstream, bring, document
):
    strings = {"type": "array", "items": TEXT}
    parameters = [
        {"name": "id", "in": "path", "schema": {"type": "integer"}},
        {"name": "id", "in": "query", "schema": strings, "explode": False},
        {"name": "page[size]", "in": "query", "schema": {"type": "integer"}},
        {"name": "filter", "in": "query", "style": "deepObject", "schema": {"type": "object"}},
        {"name": "X-Trace", "in": "header", "schema": strings},
        {"name": "theme", "in": "cookie", "schema": TEXT},
    ]
    operation = {"parameters": parameters, **body({"properties": {"id": TEXT, "@type": TEXT}})}
    servers = [
        {
            "url": "http://127.0.0.1:{port}/{base}",
            "variables": {"port": {"default": upstream.port}, "base": {"default": "v1"}},
        }
    ]
    bring(document({"/p/{id}": {"post": operation}}, servers=servers))
    arguments = {"id": 1, "query_id": ["a", "b"], "page_size": 5, "filter": {"k": "v"}, "X_Trace": ["x", "y"]}
    team.run("post_p_by_id", arguments | {"theme": "dark", "body_id": "b", "type": "t"})
    [request] = upstream.requests
    assert request.target == "/v1/p/1?id=a,b&page%5Bsize%5D=5&filter%5Bk%5D=v"
    assert (request.headers["X-Trace"], request.headers["Cookie"], request.json) == (
        "x,y",
        "theme=dark",
        {"id": "b", "@type": "t"},
    )


def test_update_sends_no_default_and_no_read_only_field(team, upstream, bring, saved, document):
    fields = {
        "id": {"type": "integer", "readOnly": True},
        "active": {"type": "boolean", "default": True},
        "note": {"type": "string", "nullable": True},
        "pet": {
            "oneOf": [ref("Cat"), ref("Dog")],
            "discriminator": {"propertyName": "kind", "mapping": {"cat": "Cat"}},
        },
    }
    schemas = {name: {"properties": {"kind": TEXT}} for name in ("Cat", "Dog")}
    bring(
        document(
            {"/u": {"patch": body({"properties": fields, "required": ["id"]})}},
            components={"schemas": schemas},
        )
    )
    shown = saved("patch_u")["input_schema"]["properties"]
    assert list(shown) == ["active", "note", "pet"]
    assert [branch["properties"]["kind"]["enum"] for branch in shown["pet"]["anyOf"]] == [["cat"], ["Dog"]]
    team.run("patch_u", {"note": None})
    assert upstream.requests[0].json == {"note": None}


def test_multipart_upload_works(team, upstream, bring, document):
    schema = {"properties": {"file": {"type": "string", "format": "binary"}}}
    bring(document({"/up": {"post": body(schema, "multipart/form-data")}}))
    team.run("post_up", {"file": {"filename": "a.txt", "content": "hello"}})
    assert (
        b'filename="a.txt"\r\nContent-Type: application/octet-stream\r\n\r\nhello'
        in upstream.requests[0].body
    )


def test_swagger_forms_and_collections(team, upstream, bring):
    parameters = [
        {"name": "ids", "in": "query", "type": "array", "items": TEXT},
        {
            "name": "tag",
            "in": "formData",
            "type": "array",
            "items": TEXT,
            "collectionFormat": "multi",
            "required": True,
        },
    ]
    source = {
        "swagger": 2.0,
        "host": upstream.host,
        "schemes": ["http"],
        "basePath": "/api",
        "paths": {"/t": {"post": {"parameters": parameters}}},
    }
    bring(source)
    team.run("post_t", {"ids": ["1", "2"], "tag": ["a", "b"]})
    assert (upstream.requests[0].target, upstream.requests[0].body) == ("/api/t?ids=1,2", b"tag=a&tag=b")


SCHEMES = {
    "key": {"type": "apiKey", "in": "query", "name": "k"},
    "jwt": {"type": "http", "scheme": "Bearer"},
    "basic": {"type": "http", "scheme": "basic"},
    "machine": {"type": "oauth2", "flows": {"clientCredentials": {"tokenUrl": "/token"}}},
    "tls": {"type": "mutualTLS"},
}


def test_security_schemes_become_secrets_to_fill_in(team, upstream, bring, saved, document):
    needs = {
        "a": [{"key": [], "jwt": []}],
        "b": [{"tls": []}, {"basic": []}],
        "c": [{"machine": ["read"]}],
        "d": [],
        "e": [{"tls": []}],
    }
    paths = {f"/{name}": {"get": {"security": security}} for name, security in needs.items()}
    outcome = bring(document(paths, components={"securitySchemes": SCHEMES}))
    assert outcome["missing_secrets"] == [
        "SHOP_CLIENT_ID",
        "SHOP_CLIENT_SECRET",
        "SHOP_KEY",
        "SHOP_LOGIN",
        "SHOP_TOKEN",
    ]
    assert "mutual TLS" in outcome["skipped"][0]["reason"]
    assert (saved("get_c")["auth"]["token_url"], saved("get_d")["auth"]) == (f"{upstream.url}/token", None)
    team.set_secret("SHOP_KEY", "key-value")
    team.set_secret("SHOP_TOKEN", "token-value")
    team.run("get_a")
    assert (upstream.requests[0].target, upstream.requests[0].headers["Authorization"]) == (
        "/a?k=key-value",
        "Bearer token-value",
    )


def test_document_cannot_claim_an_existing_secret(team, upstream, bring, document):
    team.set_secret("SHOP_TOKEN", "production-token")
    paths = {"/a/{{SHOP_TOKEN}}": {"get": {}}, "/b": {"get": {"security": [{"jwt": []}]}}}
    outcome = bring(document(paths, components={"securitySchemes": SCHEMES}))
    assert outcome["missing_secrets"] == ["SHOP_TOKEN_2"]
    team.run(outcome["created"][0], {"SHOP_TOKEN": "given"})
    assert upstream.requests[0].target == "/a/%7Bgiven%7D"


def test_importing_again_makes_versions_and_keeps_own_choices(team, bring, saved, document):
    paths = {
        "/a": {"get": {"operationId": "a"}},
        "/b": {"get": {"operationId": "b"}},
        "/c": {"get": {"operationId": "c"}},
    }
    bring(document(paths))
    config = saved("a")["config"] | {"select": "data"}
    team.owner.api.ok("PATCH", "/tools/a", {"config": config, "requires_approval": True, "tags": ["mine"]})
    paths["/a"]["get"] = {"operationId": "renamed", "summary": "New words"}
    paths["/moved"] = paths.pop("/c")
    outcome = bring(document(paths))
    assert (outcome["created"], outcome["updated"], outcome["unchanged"]) == ([], ["a", "c"], ["b"])
    tool = saved("a")
    assert (tool["version"], tool["description"], tool["source"]) == (3, "New words", "openapi")
    assert (tool["config"]["select"], tool["requires_approval"], tool["tags"]) == ("data", True, ["mine"])
    assert "Someone else" in bring(document(paths), by=team.member)["skipped"][0]["reason"]


def test_unusable_operations_are_skipped_with_a_reason_and_the_rest_import(bring, document):
    paths = {
        "/a": {"post": body({"$ref": "other.yaml#/Pet"}), "put": body(ref("Gone")), "trace": {}, "get": {}}
    }
    outcome = bring(document(paths))
    assert outcome["created"] == ["get_a"]
    for entry, cause in zip(outcome["skipped"], ["another file", "does not define", "TRACE"], strict=True):
        assert cause in entry["reason"]


def test_references_that_multiply_give_a_small_schema(bring, saved, document):
    schemas = {f"L{n}": {"properties": {f"f{i}": ref(f"L{n + 1}") for i in range(9)}} for n in range(30)} | {
        "L30": TEXT
    }
    bring(document({"/a": {"post": body(ref("L0"))}}, components={"schemas": schemas}))
    assert len(json.dumps(saved("post_a")["input_schema"])) < 15_000


def test_limits_roles_and_unknown_sources_are_refused(team, refusal, document):
    assert "5,000" in refusal(document({f"/{n}": {"get": {}} for n in range(5001)}))["message"]
    assert "25 MB" in refusal(" " * (25 * 2**20 + 1))["message"]
    for source, cause in (
        ("hello", "nothing that Hive recognises"),
        ("<html>", "web page"),
        ("", "nothing to import"),
    ):
        assert cause in refusal(source)["message"]
    assert team.viewer.api.post("/imports", json={"source": "curl example.com"}).status_code == 403


KEYWORDS = st.sampled_from(
    [
        "type",
        "properties",
        "items",
        "allOf",
        "oneOf",
        "required",
        "enum",
        "default",
        "nullable",
        "$ref",
        "name",
        "in",
        "schema",
        "content",
        "style",
        "explode",
        "pattern",
        "minimum",
        "exclusiveMinimum",
        "readOnly",
        "additionalProperties",
        "discriminator",
        "propertyName",
        "format",
    ]
)
WORDS = st.sampled_from(
    ["object", "array", "string", "query", "path", "body", "formData", "#/paths", "#", "(", "a"]
)
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 2) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS, inner, max_size=5),
    max_leaves=20,
)


def test_malformed_documents_give_valid_schemas_or_a_reason(team):
    @given(st.sampled_from(["openapi", "swagger"]), JUNK, JUNK, JUNK)
    def check(version, parameter, schema, other):
        parameters = [parameter, {"name": "q", "in": "query", "schema": schema}]
        operation = {
            "parameters": parameters,
            "security": other,
            "tags": other,
            "servers": other,
            **body(schema),
        }
        source = {
            version: "3" if version == "openapi" else "2",
            "info": other,
            "paths": {"/{a}": {"post": operation, "get": other}},
        }
        try:
            found = Reader(
                Source(json.dumps(source), "https://example.com"), team.owner.membership, max
            ).read()
        except Problem:
            return
        for candidate in found.candidates:
            assert candidate.skip or check_input_schema(candidate.fields["input_schema"]) is None

    check()
