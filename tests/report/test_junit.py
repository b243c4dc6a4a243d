from xml.etree import ElementTree

import pytest

from tests.report.formats import junit
from tests.support import reports


def parsed(report):
    return ElementTree.fromstring(junit(report).encode())


def named(root, tag):
    return [test.get("name") for test in root.iter("testcase") if test.find(tag) is not None]


@pytest.mark.parametrize("kind", reports.EVERY_KIND)
def test_failures_and_errors_agree_with_the_exit_code(kind):
    report = reports.EVERY_KIND[kind]()
    root = parsed(report)
    assert bool(named(root, "failure")) == (report.exit_code() == 1)
    assert bool(named(root, "error")) == (report.exit_code() == 3)
    assert bool(named(root, "skipped")) == (kind in ("inconclusive", "skipped"))
    assert int(root.get("failures")) == len(named(root, "failure"))
    assert int(root.get("tests")) == sum(int(suite.get("tests")) for suite in root) > 0


def test_only_the_confirmed_lengths_fail():
    failing = named(parsed(reports.regressed()), "failure")
    assert failing == ["verdict", "overall", "at 32k tokens", "at 128k tokens"]


def test_no_length_passes_in_a_suite_that_could_not_be_measured():
    root = parsed(reports.report("error", {"a": reports.suite(verdict="error")}))
    assert named(root, "system-out") == []


def test_hostile_text_changes_no_element():
    plain, hostile = reports.mixed(), reports.with_text(reports.mixed(), reports.HOSTILE)
    assert [e.tag for e in parsed(hostile).iter()] == [e.tag for e in parsed(plain).iter()]
    assert "</script><script>" in parsed(hostile).find(".//failure").text
    assert "##[" not in junit(hostile)
