import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from context_rot.report import log_text
from tests.report.formats import headline, printed
from tests.support import reports


def obeyed(log):
    """What a runner would take for a command, if it skipped every character outside ASCII."""
    plain = log.encode("ascii", "ignore").decode()
    return re.findall(r"(?m)^\s*::|##\w*\[|[\x00-\x08\x0b-\x1f\x7f]", plain)


def test_the_table_fits_80_columns_and_the_verdict_comes_first_and_last():
    text = printed(reports.mixed())
    *wrapped, next_step = text.splitlines()
    assert max(map(len, wrapped)) <= 80
    assert "`context-rot show c00002`" in next_step
    assert re.search(r"32k +92% → 56% ▼ +96% → 94% +\$0.033 → \$0.033\n", text)
    assert text.index("Suite billing") < text.index("Suite support") < text.rindex("Regressed:")
    assert text.startswith("Regressed:")
    for part in ("budget.recall_drop", "Drift in `billing`", "seat-map"):
        assert part in text


@pytest.mark.parametrize("width", [7, 23, 80])
def test_nothing_printed_is_a_command_however_lines_break(width):
    text = "x" + "::error::" * 12 + reports.HOSTILE
    assert obeyed(printed(reports.with_text(reports.regressed(), text), width)) == []


def test_markup_and_colour_codes_are_printed_as_text():
    report = reports.report("error", reasons=("[red]a[/b] :tada: \x1b[5m",))
    assert r"[red]a[/b] :tada: \x1b[5m" in printed(report, force_terminal=True)


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_terminal_without_unicode_gets_plain_signs(encoding):
    text = printed(reports.with_text(reports.regressed(), "界"), encoding=encoding)
    assert ">= 128k -> 8k" in text


def test_the_headline_is_one_safe_line():
    line = headline(reports.with_text(reports.mixed(), "\n::error::x ##[error]"))
    assert "\n" not in line
    assert obeyed(line) == []


PIECES = [*":#[ \n\r\t\x1b\x85\u2028\u200b\u034f\u3000\ud800x", "::", "##", "vso", "error"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_log_text_leaves_no_command(text):
    safe = log_text(text)
    assert obeyed(safe) == []
    assert obeyed(safe.replace(" ", "\n")) == []
    assert len(safe.encode().splitlines()) == len(safe.splitlines())


def test_log_text_leaves_ordinary_text_alone():
    text = "std::vector at http://[::1]:80\n\t## Title [1] é 界"
    assert log_text(text) == text
