from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.prefixes import PrefixFold

edits = st.tuples(st.integers(0, 2), st.sampled_from(["add", "add", "trim", "undo"]), st.text("ab"))


@given(st.lists(edits, max_size=60))
def test_each_result_is_that_of_the_whole_list_however_lists_take_turns(edits):
    joined = PrefixFold("", lambda text, more: text + "".join(more))
    lists = [(), (), ()]
    for number, edit, text in edits:
        old = lists[number]
        lists[number] = new = {"add": (*old, *text), "trim": old[1:], "undo": old[:-1]}[edit]
        assert joined(new) == "".join(new)


def test_ten_conversations_that_take_turns_have_each_item_looked_at_once():
    seen = []
    fold = PrefixFold(None, lambda _, more: seen.extend(more))
    conversations = [() for _ in range(10)]
    for turn in range(30):
        for number in range(10):
            conversations[number] += (f"{number}.{turn}",)
            fold(conversations[number])
    assert sorted(seen) == sorted(sum(conversations, ()))
