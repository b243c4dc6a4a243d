import jsonschema
from hypothesis import given
from hypothesis import strategies as st

from context_rot.targets.app.schema_values import ValueMaker

NAMES = st.sampled_from(["summary", "is_safe", "flagged", "error", "items"])
LEAVES = st.sampled_from(
    [
        {"type": "string"},
        {"type": "string", "minLength": 30, "maxLength": 40},
        {"type": ["string", "null"], "description": "Either 'yes' or 'no'."},
        {"type": "boolean"},
        {"type": "integer", "minimum": 3},
        {"type": "integer", "exclusiveMinimum": 20, "maximum": 25},
        {"type": "number", "minimum": 0, "exclusiveMaximum": 1},
        {"type": "number", "maximum": -5},
        {"enum": ["unsafe", "safe", 3]},
        {"const": 7},
        {"$ref": "#/$defs/id"},
    ]
)


def containers(inner):
    return st.one_of(
        st.dictionaries(NAMES, inner, max_size=3).map(
            lambda fields: {"type": "object", "properties": fields, "required": list(fields)[:2]}
        ),
        inner.map(lambda item: {"type": "array", "items": item, "minItems": 1, "maxItems": 2}),
        inner.map(lambda one: {"anyOf": [{"type": "null"}, one]}),
    )


@given(st.recursive(LEAVES, containers, max_leaves=4), st.booleans())
def test_a_made_value_fits_its_schema_whichever_option_is_taken(schema, only_required):
    schema = {**schema, "$defs": {"id": {"type": "string", "format": "uuid"}}}
    validator = jsonschema.Draft202012Validator(schema)
    maker = ValueMaker(["one", "two", "three"], only_required=only_required)
    validator.validate(maker.make(schema))

    for path, count in maker.options.items():
        for option in range(count):
            other = ValueMaker(["one"], choices={path: option}, only_required=only_required)
            validator.validate(other.make(schema))
