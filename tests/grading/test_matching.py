import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_rot.grading import SearchableText, fold, mentions

FOUND = [
    ("It is **4821**.", "4821"),
    ("Use `QX7-114`", "qx7-114"),
    ("Booking QX7‑114", "QX7-114"),
    ("Booking QX7-**114**", "QX7-114"),
    ("flight HAT 170", "HAT170"),
    ("_Zürich_", "Zurich"),
    ("__Zürich__", "ZURICH"),
    ("STRASSE", "Straße"),
    ("<b>AT&amp;T</b>", "AT&T"),
    ("mia\\_li\\_3668", "mia_li_3668"),
    ("O’Brien's file", "O'Brien"),
    ("New\nYork", "New York"),
    ("４８２１", "4821"),
    ("٤٨٢١", "4821"),
    ("4821¹", "4821"),
    ("$\\boxed{4821}$", "4821"),
    ("密码是4821。", "4821"),
    ("私は東京に住んでいます", "東京"),
    ("名前はAliceです", "Alice"),
    ("서울에 삽니다", "서울"),
    ("ฉันอยู่กรุงเทพนะ", "กรุงเทพ"),
    ("1200.0", "1,200"),
    ("$1,200", "1200"),
    ("US$1,200.00", "1200"),
    ("1200", "$1,200"),
    ("1\u202f200", "1200"),
    ("1,20,000", "120000"),
    ("4821,7790", "7790"),
    ("three", "3"),
    ("3", "three"),
    ("twenty-one", "21"),
    ("one hundred and five", "105"),
    ("two thousand four hundred", "2,400"),
    ("1.5 million", "1,500,000"),
    ("five and a half weeks", "5.5 weeks"),
    ("$12.50", "12.5"),
    ("12.5", "$12.50"),
    ("12.50 euros", "12.5"),
    ("2.50 kg", "2.5"),
    (".5", "0.5"),
    ("$50", "50 dollars"),
    ("15 percent", "15%"),
    ("agent 007", "007"),
    ("v1.10", "1.10"),
    ("-5 degrees", "-5"),
    ("- 4821", "4821"),
    ("the code—4821—works", "4821"),
    ("23kg", "23"),
    ("the 14th", "14"),
    ("7:00 p.m.", "7pm"),
    ("07:30", "7:30"),
    ("an 8-day trip", "8 days"),
    ("on the 5th of March", "March 5"),
    ("Mar. 5, 2024", "2024-03-05"),
    ("2024-03-05", "5 March 2024"),
    ("a Glass Menagerie revival", "The Glass Menagerie"),
    ("your parents", "my parents"),
    ("the One Direction show", "One Direction"),
    ("in C++.", "C++"),
    ("sure 👍", "👍"),
    ("3. That is all.", "3"),
    ("1.200,50 €", "1200.5"),
    ("1.000.000", "1,000,000"),
    ("seat 12K", "12K"),
    ("code ab7k2", "AB7K2"),
    ("10.0.0.1", "10.0.0.1"),
    ("192.168.100.200", "192.168.100.200"),
    ("2.000 users", "2000"),
    ("14 days", "2 weeks"),
]
NOT_FOUND = [
    ("14821", "4821"),
    ("4821.5", "4821"),
    ("0.4821", "4821"),
    ("48210", "4821"),
    ("a4821f", "4821"),
    ("1,200", "200"),
    ("QX7-1145", "QX7-114"),
    ("AQX7-114", "QX7-114"),
    ("7", "007"),
    ("007", "7"),
    ("1.1", "1.10"),
    ("1.10", "1.1"),
    ("1.10.2", "1.10"),
    ("3:30", "3"),
    ("3*4", "34"),
    ("-5", "5"),
    ("5", "-5"),
    ("€50", "$50"),
    ("twenty-three", "3"),
    ("three hundred", "3"),
    ("2 million", "2"),
    ("Which one do you mean?", "1"),
    ("1. Tea\n2. Milk\n3. Jam", "3"),
    ("category", "cat"),
    ("sara_doe", "sara"),
    ("I don't know", "Don"),
    ("it's large", "S"),
    ("C++", "C"),
    ("seat 12", "A 12"),
    ("who knows", "The Who"),
    ("रामायण", "राम"),
    ("March 15", "March 5"),
    ("7 am", "7 pm"),
    ("code ab7k2", "7000"),
    ("2m long", "2,000,000"),
    ("1.200.3", "1200"),
    ("12,50", "12"),
    ("June 30, 2026", "2027-06-30"),
    ("March 2028", "March 1"),
    ("6 May 2024", "05/06/2024"),
    ("anything", ""),
]


@pytest.mark.parametrize(("text", "answer"), FOUND)
def test_an_answer_is_found_however_it_is_spelt(text, answer):
    assert mentions(text, answer)


@pytest.mark.parametrize(("text", "answer"), NOT_FOUND)
def test_a_lookalike_is_not_the_answer(text, answer):
    assert not mentions(text, answer)


def test_fold_removes_case_accents_markup_and_spacing():
    assert fold("  **Café**\n“Ｘ” _y_ snake_case ") == 'cafe "x" y snake_case'


class Unscreened(SearchableText):
    def _may_hold(self, spelling):
        return True


PIECES = (
    "0 1 3 05 12 100 200 1,200 1200 .5 12.50 7:00 one three twenty hundred million half day days "
    "pm p.m. $ € % - , . * _ 東 é march k m 1.200 12,50 000 kg kilos not isn't hours 90"
)
phrases = st.lists(st.sampled_from([*PIECES.split(), " ", " ", " ", " and a "]), max_size=6).map(
    "".join
)


@settings(max_examples=400)
@given(phrases, phrases, phrases)
def test_the_quick_screen_never_hides_a_match(before, answer, other):
    for text in (f"{before} {answer}", before + answer + other, other):
        assert SearchableText(text).find(answer) == Unscreened(text).find(answer)


@given(st.text(), st.text())
def test_any_text_can_be_searched_and_holds_itself(text, other):
    assert mentions(text, text) == bool(fold(text))
    assert mentions(text, other) == bool(Unscreened(text).find(other))


@given(st.integers(0, 10**12), st.integers(0, 10**12))
def test_whole_numbers_match_only_when_equal(number, other):
    assert mentions(f"It is ${number:,}.00.", str(number))
    assert mentions(f"It is {number:,}.", str(other)) == (number == other)
