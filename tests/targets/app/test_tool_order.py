from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.chat import Message, ToolCall
from context_rot.inspection.tool_order import find_orphans, unsettled

USER, REPLY = Message("user", "?"), Message("assistant", ".")
CALL = Message("assistant", calls=(ToolCall("1", "find", "{}"),))
RESULT = Message("tool", "found", call_id="1")
turns = st.sampled_from([[USER, REPLY], [USER, CALL, RESULT, REPLY], [USER], [CALL], [RESULT]])


@given(st.sampled_from(["chat", "responses", "anthropic", "gemini"]), st.lists(turns, max_size=8))
def test_the_end_of_a_growing_request_has_the_orphans_of_the_whole(api, turns):
    whole, end = [], ()
    for turn in turns:
        whole, end = [*whole, *turn], unsettled(api, end, turn)
        found = [(len(whole) - len(end) + n, subject) for n, subject in find_orphans(api, end)]
        assert found == list(find_orphans(api, whole))
