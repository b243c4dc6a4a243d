import json
from datetime import UTC, datetime, timedelta, timezone

import pytest

from context_rot.config.columns import Columns
from context_rot.core.errors import InputError
from context_rot.sessions.reader import log_format, read_log
from tests.sessions.synthetic import as_table, assistant, completion, read, scripts, user

HEADER = ["session_id", "question", "answer", "timestamp"]
START = datetime(2031, 3, 31, 22, 30, tzinfo=UTC)
# Out of order, and across noon, midnight and the end of a month.
SAID = [("a", "Größer?", 'Ja; "viel",\nsehr.', 15), ("b", "B?", "B.", 1), ("a", "Café?", "3 €.", 0)]
EXPECTED = [
    ["u: Café?", "a: 3 €.", "u: Größer?", 'a: Ja; "viel",\nsehr.'],
    ["u: B?", "a: B."],
]
PAIR = [["u: Q", "a: A"]]


def rows(spell=datetime.isoformat):
    return [HEADER, *([*said, spell(START + timedelta(hours=hours))] for *said, hours in SAID)]


def table(text, **named):
    return read_log("log.csv", text if isinstance(text, bytes) else text.encode(), Columns(**named))


def refusal(text, **named):
    with pytest.raises(InputError) as caught:
        table(text, **named)
    return str(caught.value)


TEXT = as_table(rows())


@pytest.mark.parametrize(
    "saved",
    [
        *(as_table(rows(), delimiter=separator) for separator in ";\t|"),
        *(TEXT.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        as_table(rows(), doublequote=False, escapechar="\\", quoting=1),
        TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", "\r"),
        f"sep=,\nSupport chats, March,,\n,,,\n{TEXT}\n,,,\n  \n",
        f"```csv\n{TEXT}```\n",
        TEXT.replace(",".join(HEADER), "Session ID, QUESTION , Answer, Time Stamp"),
        as_table(rows()[:2]) + as_table([HEADER, *rows()[2:]]),
        as_table([[*row[::-1], ""] for row in rows()]),
        json.dumps({"data": [dict(zip(HEADER, row, strict=True)) for row in rows()[1:]]}),
    ],
    ids=lambda _: "",
)
def test_a_table_reads_alike_however_it_was_saved(saved):
    log = table(saved)
    assert (log.format, scripts(log), log.warnings) == ("Rows", EXPECTED, ())


@pytest.mark.parametrize(
    "spell",
    [
        *(
            lambda time, pattern=pattern: time.strftime(pattern)
            for pattern in (
                "%Y/%m/%d %H:%M",
                "%d/%m/%Y %H:%M",
                "%m/%d/%y %I:%M %p",
                "%d.%m.%Y %H:%M:%S",
                "%b %d, %Y %I:%M %p",
                "%Y-%m-%d %H:%M:%S.%f UTC",
                "%a %b %d %Y %H:%M:%S GMT+0000 (Coordinated Universal Time)",
            )
        ),
        lambda time: time.astimezone(timezone(timedelta(hours=time.hour - 12))).isoformat(),
        lambda time: time.timestamp(),
        lambda time: int(time.timestamp() * 1000),
        lambda time: str(time.timestamp() / 86_400 + 25_569).replace(".", ","),
    ],
)
def test_rows_are_ordered_by_time_however_it_is_spelt(spell):
    log = table(as_table(rows(spell)))
    assert (scripts(log), log.warnings) == (EXPECTED, ())


def test_dates_that_could_order_the_rows_either_way_must_be_explained():
    text = "chat_id,question,answer,date\n1,X,x,01/02/2031\n1,Y,y,02/01/2031\n"
    assert "log.csv:2: the order of the rows depends" in refusal(text)
    assert scripts(table(text, dates="day-first"))[0][0] == "u: Y"
    assert scripts(table(text, dates="month-first"))[0][0] == "u: X"
    assert scripts(table(f"{text}2,Z,z,13/01/2031\n"))[0][0] == "u: Y"


@pytest.mark.parametrize(
    "text",
    [
        "Conversation ID,Sender,Message\n1,Customer,Q\n1,Bot,A",
        "thread_id,direction,body\n1,inbound,Q\n1,outbound,A",
        "chat_id,is_bot,text\n1,FALSE,Q\n1,TRUE,A",
        "ticket_id,author,author_type,text\n1,Ana,end_user,Q\n1,Max,agent,A",
        "conv_id,turn,role,content\n1,10,assistant,A\n1,9,user,Q",
        "chat_id,date,time,role,text\n1,2031-03-04,13:00,bot,A\n1,2031-03-04,9:00,user,Q",
        "user,message,response\nana,Q,A",
        "session_id,role,question,answer\n1,admin,Q,A",
        "User Message,Bot Response,Time\nQ,A,0.4",
        as_table([["id", "messages"], [1, repr([user("Q"), assistant("A")])]]),
        as_table([["messages"], [json.dumps([user("Q"), assistant("A")])]]),
        as_table([["role", "parts"], ["user", '[{"type": "text", "text": "Q"}]'], ["ai", "A"]]),
        '{"model": "m", "input": "Q", "output": "A"}',
        '{"request": {"message": "Q"}, "response": {"reply": "A"}}',
        json.dumps({"prompt": "Q", "response": completion("A")}),
        '{"id": "c", "turns": [{"user": "Q", "assistant": "A"}]}',
        json.dumps({"chats": {"c": {"m1": user("Q"), "m2": assistant("A")}}}),
        '{"history": [["Q", "A"]]}',
    ],
)
def test_usual_columns_are_recognised(text):
    log = table(text)
    assert (scripts(log), log.warnings) == (PAIR, ())


def test_a_newest_first_table_keeps_questions_before_answers_of_the_same_time():
    late, early = "c,2031-03-04T09:01:00Z", "c,2031-03-04T09:00:00Z"
    header, expected = "chat_id,time,role,text\n", [["u: Q1", "a: A1", "u: Q2", "a: A2"]]
    for order in ((0, 1, 2, 3), (1, 0, 3, 2)):
        lines = [f"{late},ai,A2", f"{late},user,Q2", f"{early},ai,A1", f"{early},user,Q1"]
        assert scripts(table(header + "\n".join(lines[n] for n in order))) == expected


def test_without_a_conversation_column_users_stay_apart():
    log = table("user_id,role,text\n1,user,Q\n,bot,A\n2,user,Q\n,bot,A")
    assert scripts(log) == scripts(table("id,role,text\n1,user,Q\n2,user,Q\n1,bot,A\n2,bot,A"))
    assert scripts(log) == PAIR * 2
    assert "grouped 4 rows by user" in log.notes[0]


def test_unusual_columns_are_listed_and_can_be_named():
    text = "Bericht\nVorgang;Frage;Antwort\n1;Q;A\n2;Q;A\n"
    assert "log.csv:2: no conversation was found in the columns `Vorgang`, `Frage`" in refusal(text)
    named = {"user": "frage", "assistant": "Antwort"}
    assert scripts(table(text, conversation="Vorgang", **named)) == PAIR * 2
    assert "no column `Vorgan`. Did you mean `Vorgang`?" in refusal(
        text, conversation="Vorgan", **named
    )


@pytest.mark.parametrize("second", ["output", "Answer"])
def test_two_columns_that_could_hold_a_text_are_refused_until_one_is_named(second):
    text = f"question,answer,{second}\nQ,gold,A\n"
    assert f"`answer` and `{second}` could each hold the assistant's text" in refusal(text)
    assert scripts(table(text, assistant=second)) == PAIR


def test_speakers_with_names_need_the_assistants():
    text = "chat_id,sender,text\n1,Ana,Q\n1,Robo,A\n"
    assert "assistant_role" in refusal(text)
    assert "assistant_role" in table(text.replace("Ana", "user")).warnings[0]
    assert scripts(table(text, assistant_role="robo")) == PAIR


def test_a_bot_that_is_called_system_is_not_lost_in_silence():
    text = "chat_id,role,tool,text\n1,USER,,Q\n1,TOOL,track,depot 9\n1,SYSTEM,,A\n"
    assert "role `system`" in table(text).warnings[0]
    named = table(text, assistant_role="system")
    assert (scripts(named)[0][-1], named.warnings) == ("a: A", ())


def test_rows_that_cannot_be_used_are_counted_with_their_lines():
    log = table("chat_id,question,answer\n1,Q,A\n2,Well, no,A\n3,,\nTotal: 3\n")
    assert scripts(log) == PAIR
    assert [warning.split(": ")[0] for warning in log.warnings] == [
        f"log.csv:{line}" for line in (3, 4, 5)
    ]


def test_a_quote_that_is_never_closed_does_not_swallow_the_rows_below():
    assert "log.csv:3: a quoted cell" in refusal('question,answer\nQ,A\n"Q,A\nQ,A\n')
    assert scripts(table('question\tanswer\n"Q\tA\n')) == [['u: "Q', "a: A"]]


def test_a_row_that_omits_its_answer_keeps_its_question():
    log = read({"question": "Q", "answer": "A"}, {"question": "Still there?"})
    assert (scripts(log), log.warnings) == ([["u: Q", "a: A", "u: Still there?"]], ())


def test_rows_that_overlapping_exports_repeat_are_read_once():
    lines = "1,c,2031-03-04,user,Q\n2,c,2031-03-04,bot,A\n"
    log = table(f"id,chat_id,date,role,text\n{lines}{lines}")
    assert (scripts(log), log.notes) == (PAIR, ("left out 2 repeated rows",))


def test_a_users_own_json_stays_text():
    typed = '[{"type": "file", "size": 3}]'
    assert scripts(table(as_table([["question", "answer"], [typed, "{}"]]))) == [
        [f"u: {typed}", "a: {}"]
    ]


def test_bare_questions_and_answers_are_not_assumed_to_be_a_log():
    assert log_format("f", b"question,answer\nQ,A") is None
    assert log_format("f", b"question,answer\nQ,A", data_sets=True) == "Rows"
    assert log_format("f", TEXT.encode()) == "Rows"
    assert log_format("f", b"name,role,message\nAna,admin,Hi") is None


@pytest.mark.parametrize(
    "text",
    [
        "chat_id,role,text\n1,user,Q\n,bot,A\n2,user,Q\n,bot,A",
        "visit_id,role,text\n1,user,Q\n2,user,Q\n1,bot,A\n2,bot,A",
    ],
)
def test_conversations_stay_apart_with_ids_that_are_sparse_or_unusual(text):
    assert scripts(table(text)) == PAIR * 2


def test_a_programs_settings_are_not_an_exchange():
    assert "not a log" in refusal('{"build": {"input": "src", "output": "dist"}}')
    assert log_format("f", b"|Role|Message|\n|-|-|\n|user|Q|\n|assistant|A|\n") is None
