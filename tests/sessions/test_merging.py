from hypothesis import given
from hypothesis import strategies as st

from tests.sessions.synthetic import assistant, call, completion, read, result, scripts, user


def history(name, turns):
    return [m for n in range(turns) for m in (user(f"{name}{n}?"), assistant(f"{name}{n}."))]


def requests(name, turns, window=None):
    whole = history(name, turns)
    for end in range(1, len(whole), 2):
        system = {"role": "system", "content": f"It is {end} o'clock."}
        sent = whole[max(0, end - window) if window else 0 : end]
        yield {"messages": [system, *sent], "response": completion(whole[end]["content"])}


def expected(name, turns):
    return scripts(read(history(name, turns)))[0]


@given(st.permutations([*requests("a", 4), *requests("b", 3), *requests("b", 3)]))
def test_requests_merge_in_any_order_and_with_retries(records):
    assert sorted(scripts(read(*records))) == [expected("a", 4), expected("b", 3)]


def test_a_conversation_keeps_the_place_of_its_first_request():
    a, b = list(requests("a", 2)), list(requests("b", 2))
    log = read(a[0], b[0], b[1], a[1])
    assert [(c.messages[0].text, c.line) for c in log.conversations] == [("a0?", 1), ("b0?", 2)]
    assert log.notes == ("merged 2 requests into later ones",)


@given(st.integers(3, 8))
def test_requests_trimmed_to_a_window_are_joined(window):
    pairs = zip(requests("a", 8, window), requests("b", 8, window), strict=True)
    log = read(*(record for pair in pairs for record in pair))
    assert scripts(log) == [expected("a", 8), expected("b", 8)]


def test_chats_that_open_alike_stay_apart():
    records = [{"messages": [user("Hi.")], "response": completion(text)} for text in ("A.", "B.")]
    assert scripts(read(*records)) == [["u: Hi.", "a: A."], ["u: Hi.", "a: B."]]


def test_sessions_are_never_merged():
    first, second = requests("a", 2)
    assert len(read({**first, "session_id": 1}, {**second, "session_id": 2}).conversations) == 2


def test_equal_transcripts_in_a_data_set_are_all_kept():
    assert len(read(*[{"messages": history("a", 2)}] * 3).conversations) == 3


def test_a_failed_retry_does_not_lose_the_reply():
    *_, last = requests("a", 2)
    failed = {**last, "response": {"error": {"message": "Overloaded."}}}
    assert scripts(read(last, failed)) == scripts(read(failed, last)) == [expected("a", 2)]


def test_ids_and_spacing_may_change_when_a_call_is_sent_again():
    def sent(key, arguments):
        return [user("Go."), assistant(None, call(key, "find", arguments)), result(key, "Found.")]

    later = [*sent("y", '{"b": 2, "a": 1}'), assistant("Done.")]
    assert len(read(sent("x", '{"a":1,"b":2}'), later).conversations) == 1


def test_a_response_chain_with_a_missing_start_warns():
    request = {"model": "m", "input": "More.", "previous_response_id": "gone"}
    log = read({"request": request, "response": {"id": "r", "output": [assistant("Yes.")]}})
    assert scripts(log) == [["u: More.", "a: Yes."]]
    assert "not in this file" in log.warnings[0]


def test_two_runs_of_an_agent_from_one_history_are_both_kept():
    def run(key):
        return [assistant(None, call(key, key)), result(key, "Found."), assistant("Done.")]

    start = history("a", 2)[:-1]
    longer = {"input": start + run("x")[:2], "output": run("x")[2:]}
    assert len(read({"input": start, "output": run("y")}, longer).conversations) == 2
