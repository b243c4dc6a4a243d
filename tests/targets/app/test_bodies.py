import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.targets.app.gateway.bodies import BodyParser

texts = st.lists(st.sampled_from(['"', "]", "}", '"tools":', "\\", ",", "é", "\ud83d"])).map(
    "".join
)
messages = st.fixed_dictionaries(
    {"content": texts | st.lists(st.just({"tools": [{}]}), max_size=2)}
)
others = st.dictionaries(
    st.sampled_from(["model", "tools", "input"]), texts | st.lists(messages, max_size=2)
)
turns = st.tuples(st.integers(0, 1), st.lists(messages, max_size=2), st.none() | others)


@given(others, st.lists(turns, max_size=12), st.sampled_from([None, 1]))
def test_every_body_is_read_as_json_itself_reads_it(before, turns, indent):
    parser, histories, after = BodyParser(), [[], []], {}
    for session, added, changed in turns:
        histories[session] += added
        after = after if changed is None else changed
        data = json.dumps({**before, "messages": histories[session], **after}, indent=indent)
        assert list(parser.parse(data.encode()).items()) == list(json.loads(data).items())


@pytest.mark.parametrize("after", [{}, {"tools": [{"required": ["id"]}], "model": "m"}])
def test_the_messages_of_an_earlier_request_are_not_parsed_again(after):
    parser, history = BodyParser(), [{"content": "One"}, {"content": "Two"}]
    first = parser.parse(json.dumps({"messages": history[:1], **after}).encode())
    second = parser.parse(json.dumps({"messages": history, **after}).encode())
    assert second["messages"][0] is first["messages"][0]


@pytest.mark.parametrize("end", [b"", b",]}", b"]", b"]}x", b"{}]}", b"\xff]}"])
def test_a_body_that_goes_wrong_after_a_known_start_is_refused(end):
    parser = BodyParser()
    parser.parse(b'{"messages":[{"a":1}]}')
    with pytest.raises(ValueError):  # noqa: PT011
        parser.parse(b'{"messages":[{"a":1}' + end)
