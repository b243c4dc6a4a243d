"""No text goes missing without a count, no result is lost, and conversations stay whole."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count, permutations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.core.errors import InputError
from context_rot.sessions.reader import read_log
from tests.sessions.samples import ANSWER, ARGS, ASK, CHAT, FOUND, INVOKED, SAMPLES, SCRIPT, span
from tests.sessions.synthetic import (
    as_lines,
    as_table,
    assistant,
    call,
    completion,
    read,
    result,
    scripts,
    user,
)

dump = json.dumps
AWKWARD = st.text(st.sampled_from(list("ab ,;\t\n\"'\\{}[]<>&#é😀")), max_size=8)
CHATS = st.lists(
    st.lists(st.tuples(AWKWARD, AWKWARD), min_size=1, max_size=4), min_size=1, max_size=3
)


def messages(exchanges):
    return [m for asked, answered in exchanges for m in (user(asked), assistant(answered))]


def message_rows(key, chat, times):
    return [{"chat_id": key, "created_at": next(times), **m} for m in messages(chat)]


def exchange_rows(key, chat, times):
    return [{"session": key, "time": next(times), "prompt": q, "reply": a} for q, a in chat]


def requests(window):
    def write(key, chat, times):
        for n, (_, answered) in enumerate(chat):
            sent = messages(chat)[: 2 * n + 1][-window:]
            row = {"session_id": key, "timestamp": next(times)}
            yield {**row, "request": {"messages": sent}, "response": completion(answered)}

    return write


def spans(key, chat, times):
    for request in requests(99)(key, chat, times):
        time = request["timestamp"]
        attributes = {
            "session.id": key,
            "ai.prompt.messages": dump(request["request"]["messages"]),
            "ai.response.text": request["response"]["choices"][0]["message"]["content"],
        }
        yield {"trace_id": time, "start_time": time, "attributes": attributes}


def langfuse(key, chat, times):
    for row in exchange_rows(key, chat, times):
        ids = {"id": row["time"], "projectId": "p", "sessionId": key, "timestamp": row["time"]}
        yield {**ids, "input": row["prompt"], "output": row["reply"]}


def langsmith(key, chat, times):
    for row in exchange_rows(key, chat, times):
        run = {"id": row["time"], "run_type": "chain", "start_time": row["time"]}
        said = {"inputs": {"question": row["prompt"]}, "outputs": {"answer": row["reply"]}}
        yield {**run, **said, "extra": {"metadata": {"thread_id": key}}}


def transcripts(key, chat, times):
    return [{"id": key, "messages": messages(chat)}]


def as_csv(*rows):
    return as_table([rows[0].keys(), *(row.values() for row in rows)]).encode()


WRITERS = [
    *((write, encode) for write in (message_rows, exchange_rows) for encode in (as_lines, as_csv)),
    *((requests(window), as_lines) for window in (1, 2, 3, 99)),
    *((write, as_lines) for write in (spans, langfuse, langsmith, transcripts)),
]


@settings(max_examples=200)
@given(st.sampled_from(WRITERS), CHATS, st.randoms(use_true_random=False))
def test_shuffled_conversations_come_back_whole_and_apart(writer, drawn, random):
    write, encode = writer
    # Every chat opens with the same words, so that only its id tells it from the others.
    chats = [
        [(f"Q{n}{q}?" if n else "Hi", f"A{key}{n}{a}.") for n, (q, a) in enumerate(chat)]
        for key, chat in enumerate(drawn)
    ]
    times = count(1_900_000_000)
    records = [r for key, chat in enumerate(chats) for r in write(f"c{key}", chat, times)]
    random.shuffle(records)
    log = read_log("log", encode(*records))
    found = [[message.text for message in c.messages] for c in log.conversations]
    assert sorted(found) == sorted([text for pair in chat for text in pair] for chat in chats)


TIMES = {
    "created_at": lambda at: at.isoformat(),
    "epoch": lambda at: int(at.timestamp() * 1000),
    "Date": lambda at: f"{at:%d/%m/%Y %H:%M}",
    "sentAt": lambda at: f"{at:%m/%d/%Y %I:%M %p}",
    "turn_num": lambda at: int(at.timestamp()) // 60 % 100_000,
}


def drawn_log(random):
    """A log made of ordinary choices, and the scripts of its conversations."""
    choose = random.choice
    key = choose(["conversation_id", "Thread ID", "interaction_id", "user_id"])
    text, tool = choose(["content", "message_text"]), choose(["tool_name", "Tool Name"])
    time, order = choose([*TIMES]), choose(["chat", "time", "shuffled"])
    per_message, backwards, is_table = (random.random() < 0.5 for _ in range(3))
    extras = random.sample(["message_id", "updated_at", "feedback_timestamp", "tokens"], 2)
    timed, expected = [], []
    for chat in range(choose([1, 3])):
        at = datetime(2031, 3, 31, 23, 55 + chat, tzinfo=UTC)
        expected.append([])
        for n in range(choose([2, 3])):
            q, a, found, args = f"Q{chat}{n}", f"A{chat}{n}", f"R{chat}{n}", dump({"n": n})
            used = [f"a: find({args})", f"t: {found}"] * choose([0, 1])
            expected[-1] += [f"u: {q}", *used, f"a: {a}"]
            ran = {tool: "find", "tool_input": args, "tool_output": found} if used else {}
            steps = [("tool_call", args), ("tool_result", found)] if used else []
            said = [
                {"type": role, text: words, tool: "find" * role.startswith("tool")}
                for role, words in [("Human", q), *steps, ("bot", a)]
            ]
            for row in said if per_message else [{"question": q, "answer": a, **ran}]:
                at += timedelta(minutes=2)
                noise = {name: random.randrange(1_900_000_000, 2_000_000_000) for name in extras}
                timed.append((at, {key: f"c{chat}", time: TIMES[time](at), **row, **noise}))
    if order == "time":
        timed.sort(key=lambda pair: pair[0])
    elif order == "shuffled":
        random.shuffle(timed)
    rows = [row for _, row in timed][:: -1 if backwards else 1]
    if not is_table:
        return choose([as_lines(*rows), dump(rows).encode()]), expected
    if order == "chat" and key != "user_id" and choose([False, True]):  # Merged cells.
        seen = [row[key] for row in rows]
        rows = [row | {key: row[key] * (seen.index(row[key]) == n)} for n, row in enumerate(rows)]
    names = list(dict.fromkeys(name for row in rows for name in row))
    cells = ([n, *map(row.get, names)] for n, row in enumerate(rows))
    table = [*choose([[], [["Chat export"], []]]), ["", *names], *cells]
    return as_table(table, delimiter=choose(",;\t")).encode(), expected


def test_rows_made_of_ordinary_choices_are_read_rightly():
    for seed in range(150):
        data, expected = drawn_log(Random(seed))
        log = read_log("log", data)
        assert (sorted(scripts(log)), log.warnings) == (expected, ()), data.decode()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chat_id,updated_at,question,answer\nc,2031-03-05,Q,A\nc,2031-03-04,R,B", "`updated_at`"),
        ("interaction_id,question,answer\n1,Q,A\n2,R,B", "`interaction_id` may name"),
        ("chat_id,question,answer\nc,Q,A\n,R,B\nc,S,C", "took the one above"),
    ],
)
def test_a_guess_that_the_rows_cannot_settle_is_a_warning(text, cause):
    assert cause in read_log("log", text.encode()).warnings[0]


@pytest.mark.parametrize(
    "text",
    [
        "chat_id,index,ts,question,answer\nc,0,9,Q3,A\nc,1,8,Q2,A\nc,2,8,Q1,A",
        "chat_id,order_id,ts,question,answer\nc,7,8,Q1,A\nc,5,8,Q2,A\nc,7,9,Q3,A",
        "chat_id,ts,question,answer\nc,8,Q1,A\nc,8,Q2,A\nc,8,Q3,A\nd,5,Q,A\nd,6,R,A\ne,1,Q,A",
    ],
)
def test_ties_are_not_broken_by_numbers_that_say_nothing_of_their_order(text):
    assert scripts(read_log("log", text.encode()))[0][::2] == ["u: Q1", "u: Q2", "u: Q3"]


def test_an_event_with_an_id_keeps_its_tools_name_and_arguments():
    called = {"type": "tool_call", "id": 2, "tool_name": "find", "content": dump(ARGS)}
    called["name"] = "Support bot"
    answered = {"type": "tool_output", "id": 3, "text": FOUND}
    assert scripts(read([user(ASK), called, answered, assistant(ANSWER)])) == [SCRIPT]


def places(value):
    for key, member in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(member, dict | list):
            yield from places(member)
        yield value, key


@settings(max_examples=300)
@given(st.sampled_from(sorted(SAMPLES)), st.data())
def test_in_a_damaged_log_of_any_shape_the_users_text_is_kept_or_something_is_counted(name, data):
    whole = read(*SAMPLES[name])
    records = json.loads(dump(SAMPLES[name]))
    holder, key = data.draw(st.sampled_from(list(places(records))))
    value = holder.pop(key)
    if isinstance(holder, dict) and data.draw(st.booleans()):
        holder["renamed"] = value
    if dump(records).count(ASK) < dump(SAMPLES[name]).count(ASK):
        return
    try:
        log = read_log("log", as_lines(*records))
    except InputError:
        return
    kept = any(ASK in message.text for c in log.conversations for message in c.messages)
    assert kept or log.warnings or set(log.notes) - set(whole.notes), records


CALLED = assistant(None, call("model-id", arguments=dump(ARGS)))
ASKED = {
    "ai.prompt.messages": dump([user(ASK)]),
    "ai.response.toolCalls": dump(CALLED["tool_calls"]),
}
WRAPPED = {"type": "tool", "content": FOUND, "tool_call_id": "model-id"}
GENERATION = {"id": "g", "traceId": "t", "startTime": "2031-03-04", "type": "GENERATION"}


@pytest.mark.parametrize(
    "records",
    [
        [[user(ASK), CALLED, result("another-id", FOUND)]],
        [[user(ASK), result("model-id", FOUND), CALLED]],
        [[user(ASK), CALLED, user(FOUND, tool_call_id="model-id")]],
        [[user(ASK), CALLED, {"role": "tool", "tool_call_id": "model-id", "output": FOUND}]],
        [[user(ASK), CALLED, user([{"type": "tool_result", "id": "x", "error": FOUND}])]],
        *(
            [span(ASKED), span(attributes, span_id="tool", name="find")]
            for attributes in (
                {"ai.toolCall.name": "find", "ai.toolCall.id": "x", "ai.toolCall.result": FOUND},
                {"gen_ai.tool.name": "find", "gen_ai.tool.call.result": FOUND},
                {"openinference.span.kind": "TOOL", "output.value": dump(WRAPPED)},
            )
        ),
        [
            {**GENERATION, "input": [user(ASK)], "output": CALLED},
            {
                **GENERATION,
                "id": "r",
                "type": "TOOL",
                "name": "find",
                "input": {},
                "output": WRAPPED,
            },
        ],
        [
            {"run_type": "llm", "inputs": {"messages": [user(ASK)]}, "outputs": CALLED},
            {"run_type": "tool", "name": "find", "inputs": ARGS, "outputs": {"output": WRAPPED}},
        ],
    ],
)
def test_a_result_reaches_its_call_wherever_it_was_logged(records):
    assert scripts(read(*records)) == [SCRIPT[:3]]


@pytest.mark.parametrize("order", [*permutations(range(3))])
def test_a_result_in_its_own_span_outlives_the_merging_of_requests_in_any_order(order):
    later = {"ai.prompt.messages": dump([user(ASK), CALLED]), "ai.response.text": ANSWER}
    run = {"ai.toolCall.name": "find", "ai.toolCall.result": dump(WRAPPED)}
    held = [span(attributes, span_id=f"s{n}") for n, attributes in enumerate((ASKED, run, later))]
    assert scripts(read(*(held[n] for n in order))) == [SCRIPT]


@pytest.mark.parametrize("ids", [("a", "b"), ("", "")])
def test_parallel_runs_of_one_tool_are_matched_by_their_arguments(ids):
    calls = [call(key, arguments=dump({"n": n})) for n, key in enumerate(ids, 1)]
    runs = [
        span(
            {"tool.name": "find", "input.value": dump({"n": n}), "output.value": f"R{n}"}, span_id=n
        )
        for n in (2, 1)
    ]
    log = read(span({**ASKED, "ai.response.toolCalls": dump(calls)}), *runs)
    assert scripts(log)[0][2:] == ["t: R1", "t: R2"]


def test_a_result_with_another_id_does_not_take_the_call_that_a_later_one_answers():
    chat = [user(ASK), assistant(None, call("a"), call("b")), result("x", "B"), result("a", "A")]
    assert scripts(read(chat))[0][2:] == ["t: A", "t: B"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_short_chat_is_not_folded_into_a_longer_one_that_opens_alike(order):
    short = {"messages": [user(ASK)], "response": completion("No idea.")}
    longer = {"messages": CHAT, "response": completion(ANSWER)}
    assert sorted(scripts(read(*[short, longer][::order]))) == sorted(
        [SCRIPT, [f"u: {ASK}", "a: No idea."]]
    )


def test_a_session_survives_a_summary_and_keeps_its_side_calls_apart():
    def request(system, reply, *sent):
        sent = [{"role": "system", "content": system}, *sent]
        return {"session_id": "s", "messages": sent, "response": completion(reply)}

    log = read(
        request("Help.", "A1", user("Q1")),
        request("Write a title.", "Title", user("Q1 A1")),
        request("Help. So far: Q1.", "A2", user("A summary."), assistant("A1"), user("Q2")),
    )
    assert scripts(log) == [["u: Q1", "a: A1", "u: Q2", "a: A2"], ["u: Q1 A1", "a: Title"]]


def test_the_question_beside_a_history_is_kept():
    log = read({"history": [user("Q1"), assistant("A1")], "question": "Q2", "answer": "A2"})
    assert scripts(log) == [["u: Q1", "a: A1", "u: Q2", "a: A2"]]


def test_every_list_in_a_wrapper_is_read():
    first, second = ({"messages": [user(text), assistant("A")]} for text in ("Q1", "Q2"))
    log = read({"train": [first, {"note": "none"}], "test": [second]})
    assert (len(log.conversations), len(log.warnings)) == (2, 1)


def test_a_session_that_sends_no_history_keeps_what_is_said_twice():
    said = [("Go?", "OK"), ("Yes", "OK"), ("More?", "OK"), ("Yes", "OK")]
    expected = [[line for q, a in said for line in (f"u: {q}", f"a: {a}")]]
    assert scripts(read(*requests(1)("s", said, count(1_900_000_000)))) == expected
    assert scripts(read(*({"chat_id": "s", "new": messages([pair])} for pair in said))) == expected


def test_an_agents_own_span_does_not_repeat_the_conversation():
    outer = {"messages": [user(ASK)], "response": completion(ANSWER)}
    assert scripts(read(outer, {"messages": CHAT, "response": completion(ANSWER)})) == [SCRIPT]


@pytest.mark.parametrize(
    "text",
    [
        dump({"question": ASK, "answer": ANSWER, "tool_calls": [INVOKED]}),
        dump([user(ASK), assistant(ANSWER, INVOKED)]),
        as_table(
            [
                ["role", "content", "tool_name"],
                ["user", ASK, ""],
                ["tool_call", dump(ARGS), "find"],
                ["tool_result", FOUND, "find"],
                ["assistant", ANSWER, ""],
            ]
        ),
    ],
)
def test_calls_and_results_in_rows_are_kept(text):
    assert scripts(read_log("log", text.encode())) == [SCRIPT]
