"""Hypothesis strategies for JSON, and for things that look like JSON Schema."""

from hypothesis import strategies as st

awkward_text = st.text(st.characters() | st.sampled_from('\0\ud800"\\{}%'), max_size=12)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False)
json_values = st.recursive(
    scalars | awkward_text | st.sampled_from(["5", "true", "[1]", "{}", "1e999"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from("abc") | awkward_text, inner, max_size=3)
    ),
    max_leaves=6,
)

_types = st.sampled_from(["string", "integer", "number", "boolean", "array", "object", "null"])
_names = st.sampled_from("abc")
_REFERENCES = ["#", "#/$defs/a", "#/properties/a", "#/anyOf/0", "#/allOf/0/properties/a", "#/items/0", ""]
_leaves = st.one_of(
    st.booleans(),
    st.fixed_dictionaries({"type": _types | st.lists(_types, min_size=1, max_size=2, unique=True)}),
    st.fixed_dictionaries({"type": _types, "default": json_values}),
    st.fixed_dictionaries({"enum": st.lists(json_values, min_size=1, max_size=2)}),
    st.fixed_dictionaries({"const": json_values}),
    st.fixed_dictionaries({"required": st.lists(_names, min_size=1, unique=True)}),
    st.fixed_dictionaries({"$ref": st.sampled_from(_REFERENCES)}),
)


def _containing(inner):
    def of(keywords, values):
        return st.dictionaries(st.sampled_from(keywords.split()), values, max_size=1)

    parts = st.tuples(
        of("properties", st.dictionaries(_names, inner, max_size=2)),
        of("$defs patternProperties dependentSchemas", st.dictionaries(_names, inner, max_size=1)),
        of("anyOf oneOf allOf items prefixItems", st.lists(inner, min_size=1, max_size=2)),
        of("items not if then additionalProperties unevaluatedProperties additionalItems", inner),
    )
    return parts.map(lambda found: {key: value for part in found for key, value in part.items()})


def _input_schemas(leaves):
    return _containing(st.recursive(leaves, _containing, max_leaves=3)).map(
        lambda root: root | {"type": "object"}
    )


_nonsense = st.dictionaries(
    st.sampled_from(
        ["type", "properties", "patternProperties", "required", "enum", "$ref", "anyOf", "$schema"]
    ),
    json_values,
    max_size=2,
)
input_schemas = _input_schemas(_leaves)
broken_input_schemas = _input_schemas(_leaves | _nonsense)
