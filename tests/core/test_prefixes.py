import sys
import time
from concurrent.futures import ThreadPoolExecutor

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


def test_threads_may_share_one():
    def add_slowly(total, more):
        time.sleep(0)  # lets another thread in
        return total + sum(more)

    fold = PrefixFold(0, add_slowly)

    def grow(first):
        numbers = list(range(first, first + 400))
        return all(fold(numbers[:size]) == sum(numbers[:size]) for size in range(400))

    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(8) as pool:
            assert all(pool.map(grow, range(0, 8_000, 1_000)))
    finally:
        sys.setswitchinterval(usual)
