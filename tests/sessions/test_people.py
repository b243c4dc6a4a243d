"""Names, birth dates and addresses in a log are replaced, and nothing else is."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.core.chat import Message
from context_rot.core.lookalikes import name_like
from context_rot.core.redact import Redactor
from context_rot.files.tree import MemoryTree
from context_rot.grading import mentions
from context_rot.project.golden import GoldenReader
from context_rot.sessions import Conversation, redact_conversation

CUSTOMER = {
    "id": "ines_okafor_2291",
    "name": {"first_name": "Ines", "last_name": "Okafor"},
    "dob": "1984-03-27",
    "address": {"address1": "418 Juniper Avenue", "address2": "Suite 712", "zip": "73104"},
}


def redacted(*texts):
    conversation = Conversation(tuple(Message("user", text) for text in texts))
    return [message.text for message in redact_conversation(conversation, Redactor()).messages]


@pytest.mark.parametrize(
    ("text", "private"),
    [
        *(
            (spell(CUSTOMER), "(?i)ines|okafor|03-27|418|Juniper|712|73104")
            for spell in (str, json.dumps)
        ),
        (json.dumps(json.dumps(CUSTOMER)), "(?i)ines|okafor|03-27|418|Juniper|712|73104"),
        ('{"customerName": "Dr. Ines de Okafor-Reyes"}', "Ines|Okafor|Reyes"),
        (json.dumps({"full_name": "José O'Malley"}), "Jos|Malley"),
        ('{"first_name": "will", "last_name": "LI"}', r"will|\bLI"),
        ('{"full_name": "王小明"} 你好王小明。', "王小明"),
        ('{"customer": {"id": 7, "name": "Ines Okafor"}}', "Ines|Okafor"),
        ('{"name": "Ines Okafor", "email": null}', "Ines|Okafor"),
        ('book(first_name="Ines", zip_code=73104)', "Ines|73104"),
        ("- **Passenger Name:** Ines Okafor\n- **DOB:** 27/03/1984", "Ines|Okafor|27/03"),
        ("My name is Ines Okafor and I was born on March 27th, 1984.", "Ines|Okafor|March"),
        ("Send it to 418 N Juniper Ave., Apt 71, Tulsa, OK 73104.", "418|Juniper|71,|73104"),
        ("I live at 12 Harrow Road, London NW1 6XE", "12 |Harrow|NW1|6XE"),
        ("It is 350 5th Avenue.", "350|5th"),
        ("Ich wohne in der Lindenstraße 14.", "Linden|14"),
        ('{"street": "Kerkplein 9", "postal_code": "3011"}', "Kerkplein|3011"),
    ],
)
def test_labelled_details_and_street_addresses_go(text, private):
    [new] = redacted(text)
    assert not re.search(private, new)
    assert redacted(new) == [new]


@pytest.mark.parametrize(
    "text",
    [
        '{"name": "Oak Shelf", "price": 120, "city": "Tulsa", "created": "2024-03-27"}',
        '{"name": "get_user", "file_name": "Report", "model_name": "Opus", "hostname": "Mars"}',
        '{"user": {"id": 7}, "product": {"name": "Oak Shelf"}}',
        '{"full_name": "acme/shop", "first_name": "string", "last_name": "Last Name"}',
        '{"address": "10.0.0.1", "mac_address": "0a 1b 2c", "gzip": 12345, "adobe": "2001-01-01"}',
        "first_name: str\nlast_name: Optional[str]\nfull_name = User.name\nlast_name: String",
        "We met in Tulsa. My name is not important.",
        "Share 2 Google Drive folders. In 2008 Wall Street fell. Step 3 The Right Way",
    ],
)
def test_other_names_stay(text):
    assert redacted(text) == [text]


@pytest.mark.parametrize(
    "marked",
    [
        "Please add <Maria> <Gonzalez> to the booking.",
        "<Ines> <Okafor> met <Mark> <Kowalczykova> in Tulsa.",
        "Thanks, <Priya>",
        "Put it in <Sean> <Obuya>'s name. It came from Amazon. <Sean> paid.",
        "That is all.\n\n- <Katherine>\nPlease cc <Eero> <Lahti>. I'm <Tendai> from billing.",
        "Dear Mr. <Obuya>,\nyour parcel has left. Is <Obuya> spelt right?",
        "It still fails.\n\nBest regards,\n<Tendai> <Moyo>\nSenior Engineer",
        "Hi <Oksana>, this is for my wife <Grace>. <Grace> needs a seat, so add <Grace>.",
        "Hello, this is <Zsofia>. I spoke with <Eero> <Lahti> on Monday.",
        "Ask <José> <García>-<Ruiz>, <Anna> van der <Meer> or <John> F. <McBride> Tuesday.",
        "Contact <Gonzalez> first. The seat is for <Folasade> <Smith>.",
        "It is <Priya>'s turn. <Kevin> <Tran> has the id <kevin>_<tran>_12.",
        "Thanks, <Austin>. The flight to Austin is on time.",
        "I'm <Maria>, in Santa Maria. See src/Maria/a.py, `Maria`, Maria.connect() and MariaDB.",
        "My son <Will> is six. Will you seat him? I will pay.",
        "It is for my wife <Grace>. Send it to <Grace>. book(guests=['<Grace>']) Grace period: 2",
        'Add my son <Austin>. Booked for <Austin>: {"guest": "<Austin>"}',
        'Add my son <Austin>. We fly from Austin: {"origin": "Austin"}',
        'My friend <June> comes on June 5: {"month": "June"}',
        'My daughter <Emma> is ill. is <emma> booked? {"q": "<emma>"} /home/emma f(emma, emma)',
        "I'm <Priya> <Raman>, or <RAMAN>/<PRIYA> on the ticket.",
        "Thanks!\n<Tendai>",
    ],
)
@pytest.mark.parametrize("spell", [str, lambda text: json.dumps({"note": f"Log:\n{text}"})])
def test_names_in_prose_go_and_nothing_beside_them(marked, spell):
    def invented(name):
        case = str.lower if name[1].islower() else str.upper if name[1].isupper() else str
        return case(name_like(name[1]))

    new = spell(re.sub(r"<(\w+)>", invented, marked))
    assert redacted(spell(re.sub("[<>]", "", marked))) == [new] == redacted(new)


@pytest.mark.parametrize(
    "text",
    [
        "Hello World! Hi Team, Dear Valued Customer, Thanks, Claude. Hello Kitty. Dear Boss,",
        "Fly from San Jose or St. Louis to John Wayne Airport, Chicago O'Hare or Sydney in May.",
        "Will Python work? Mark Redis as done. Set Max Retries. Bill Monthly. Grant Access.",
        "We moved from Jenkins to Travis, and from Ruby on Rails to Julia and Cassandra.",
        "class Alice(Bob):\n    owner = Maria.load('/home/Peter/x')\nfrom a import Emma",
        "It took 30 ms. Retrying. See MR Pipeline. I am Working on it, working hard. I'm Canadian.",
        "I'm Gold status. Validate Codecov config on the new Jetson Xavier board.",
        "Order the Olivia sofa, two Dr Pepper and a room at Hotel Maria on Peter Street.",
        "Thanks, Kubernetes works now. I spoke with Delta. Best Practices\nThanks!\nTraceback x",
        "Thanks! Sadly, it failed. Thank you! Next, pay. Thanks!\nLastly, go. Thanks, Bye!",
        "I'm Diabetic. I am Irish, and I'm Muslim. Our partner Shopify is in Ann Arbor.",
    ],
)
def test_other_capitalised_words_in_prose_stay(text):
    assert redacted(text) == [text]


def test_a_name_between_tags_goes():
    assert redacted("Ask Sarah.", "<to>Sarah</to>")[1] == f"<to>{name_like('Sarah')}</to>"


def test_a_name_reads_the_same_among_few_or_many():
    said = json.dumps("Hi Priya,\nZoë Okafor is zoe, or\nokafor_priya, not Priyas. 你好Priya")
    crowd = " ".join(f"Ask Dr. Xa{a}{b}." for a in "bcdfghjk" for b in "aeiou")
    [few], [many, others] = redacted(said), redacted(said, crowd)
    assert (many, "Xa" in others) == (few, False)


@pytest.mark.parametrize("answer", ["Maria Gonzalez", "gonzalez", "Grace", "Tulsa"])
def test_an_answer_follows_a_name_in_prose(answer):
    turns = [{"role": "user", "content": "Add Maria Gonzalez and my wife Grace, from Tulsa."}]
    turns.append({"role": "assistant", "content": "Done."})
    fixture = {"transcript": "a.jsonl", "probes": [{"ask": "Who?", "expect": answer}]}
    files = {"a.yml": json.dumps(fixture), "a.jsonl": json.dumps({"messages": turns})}
    [session] = GoldenReader(MemoryTree(files), "").read("a.yml")
    [expected] = session.probes[0].expect.any
    assert (expected == answer) == (answer == "Tulsa")
    assert mentions(session.messages[0].text, expected)


def test_each_mention_in_the_session_reads_the_same():
    said = "OKAFOR, Ines (ines.okafor) of Juniper Avenue, 73104, born 27 March 1984 or 3/27/1984."
    mention, record = redacted(said, json.dumps(CUSTOMER))
    new = json.loads(record)
    first, last = new["name"].values()
    street, code = new["address"]["address1"].partition(" ")[2], new["address"]["zip"]
    _, month, day = map(int, new["dob"].split("-"))
    assert new["id"] == f"{first}_{last}_2291".lower()
    assert mention.startswith(
        f"{last.upper()}, {first} ({first.lower()}.{last.lower()}) of {street}, {code}, born {day} "
    )
    assert mention.endswith(f" 1984 or {month}/{day}/1984.")


def test_a_name_that_is_also_a_word_goes_only_where_it_is_the_name():
    record = '{"first_name": "May", "last_name": "Price", "price": 73104.5, "zip": "73104"}'
    plain = "May I fly on May 15? Price matters, and the price of A73104 is $73104. Maybe."
    new, same, named = redacted(record, plain, "Thanks, May. Is May Price right, Ms. Price?")
    first, last = name_like("May"), name_like("Price")
    assert (same, json.loads(new)["price"]) == (plain, 73104.5)
    assert named == f"Thanks, {first}. Is {first} {last} right, Ms. {last}?"


@pytest.mark.parametrize(
    ("answer", "changes"),
    [
        *((a, True) for a in ("Ines Okafor", "okafor", "418 Juniper Avenue", "Juniper", "418")),
        *((a, True) for a in ("1984-03-27", "March 27, 1984", "March 27", "73104")),
        ("1984", False),
    ],
)
def test_a_fixtures_answer_is_as_right_as_it_was(answer, changes):
    turns = [{"role": "user", "content": json.dumps(CUSTOMER)}]
    turns.append({"role": "assistant", "content": "Hello, Ines Okafor, born on March 27, 1984."})
    fixture = {"transcript": "a.jsonl", "probes": [{"ask": "Will you say?", "expect": answer}]}
    files = {"a.yml": json.dumps(fixture), "a.jsonl": json.dumps({"messages": turns})}
    [session] = GoldenReader(MemoryTree(files), "").read("a.yml")
    [expected] = session.probes[0].expect.any
    assert (expected != answer) == changes
    assert any(mentions(message.text, expected) for message in session.messages)


KEYS = st.sampled_from(["first_name", "full_name", "name", "dob", "address1", "street", "zip", "a"])
VALUES = st.sampled_from(
    [
        "Ines",
        "Zoë O'Neil",
        "n",
        "true",
        "Nu",
        "1984-03-27",
        "31/02/1984",
        "9 Elm St",
        "01234",
        73104,
    ]
)


@given(st.dictionaries(KEYS, VALUES | st.text(max_size=12) | st.booleans()), st.booleans())
def test_json_stays_valid(record, escaped):
    [text] = redacted(json.dumps(record, ensure_ascii=escaped))
    assert json.loads(text).keys() == record.keys()
