import pytest

from hive.common.errors import Invalid
from tests.support.calls import takes
from tools.errors import CallError
from tools.schemas.arguments import Parameters
from tools.schemas.checking import check_input_schema


@pytest.mark.parametrize(
    ("schema", "reason"),
    [
        ({"type": "array"}, '"type": "object"'),
        (takes(x={"type": "text"}), "properties.x.type"),
        (takes(x={"$ref": "https://example.com/x.json"}), "is remote"),
        (takes(x={"$ref": "#/$defs/gone"}), "leads to no schema"),
        (takes(x={"$ref": "#/properties/x"}), "leads back to itself"),
        (takes(x={"pattern": "("}), "not a regular expression"),
        (takes(x={"pattern": "((a{1000}){1000}){1000}"}), "repeats too much"),
        (takes(**{"p" * 70: "string"}), "providers refuse the parameter name"),
        (takes() | {"oneOf": [takes(**{"a b": "string"})]}, "providers refuse the parameter name"),
        (takes() | {"$schema": "https://example.com/mine"}, "$schema must name"),
        (takes(x={"prefixItems": [{"type": 5}]}), "not valid JSON Schema"),
        (takes(x={"$defs": {"a": {"patternProperties": 5}}}), "not valid JSON Schema"),
    ],
)
def test_unusable_schema_is_refused_with_the_reason(schema, reason):
    with pytest.raises(Invalid) as raised:
        check_input_schema(schema)
    assert reason in raised.value.message


def test_recursive_schema_is_checked_to_any_depth():
    node = takes(n="integer", next={"$ref": "#/$defs/node"})
    schema = takes(first={"$ref": "#/$defs/node"}) | {"$defs": {"node": node}}
    check_input_schema(schema)
    assert Parameters(schema).accept({"first": {"next": {"n": "2"}}}) == {"first": {"next": {"n": 2}}}


@pytest.mark.parametrize(
    "pattern", [r"^[\w.]{1,64}@\w{1,255}$", r"^(?:[0-9a-f]{2}:){5}[0-9a-f]{2}$", ".{0,100000}"]
)
def test_ordinary_repeats_are_fine(pattern):
    assert check_input_schema(takes(x={"pattern": pattern})) is None


@pytest.mark.parametrize("dialect", [{}, {"$schema": "http://json-schema.org/draft-07/schema#"}])
def test_references_that_multiply_run_out_of_time(dialect, monkeypatch):
    monkeypatch.setattr("tools.schemas.validators.BUDGET_SECONDS", 0.1)
    levels = {f"d{at}": dialect | {"allOf": [{"$ref": f"#/$defs/d{at + 1}"}] * 2} for at in range(40)}
    schema = takes(x={"$ref": "#/$defs/d0"}) | {"$defs": levels | {"d40": {}}}
    with pytest.raises(CallError, match="took too long"):
        Parameters(schema).accept({"x": 1})
