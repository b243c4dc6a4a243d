import json
import random
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

from context_rot.core.errors import InputError
from context_rot.report import jsonfile, read_report, report_schema
from context_rot.report.model import Amounts
from tests.report.formats import every_format, to_json
from tests.support import reports


@pytest.fixture(scope="module")
def validator():
    jsonschema.Draft202012Validator.check_schema(schema := report_schema())
    return jsonschema.Draft202012Validator(schema)


@pytest.mark.parametrize("kind", reports.EVERY_KIND)
def test_a_report_meets_its_schema_and_comes_back_the_same(kind, validator):
    report = reports.EVERY_KIND[kind]()
    validator.validate(json.loads(to_json(report)))
    assert read_report(to_json(report), "report.json") == report


def test_the_schema_explains_its_fields_and_refuses_a_wrong_report(validator):
    assert "no known price" in str(validator.schema["$defs"]["SpendReport"]["properties"]["usd"])
    assert not validator.is_valid({"version": 1, "config": "c", "verdict": "fine"})


def test_replies_come_back_whole_but_for_half_characters():
    report = reports.with_text(reports.regressed(), reports.HOSTILE)
    whole = reports.with_text(reports.regressed(), reports.HOSTILE.replace("\ud800", "\ufffd"))
    assert read_report(to_json(report).encode().decode(), "report.json") == whole


def test_a_figure_that_is_not_a_number_is_written_as_not_measured():
    report = reports.report("pass", {"a": reports.suite(cost=Amounts(float("nan"), float("inf")))})
    assert json.loads(to_json(report))["suites"]["a"]["cost"] == {"base": None, "head": None}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "report.json:1: this is not valid JSON"),
        ('{\n"version": 1,', "report.json:2: this is not valid JSON"),
        ("[]", "not a context-rot report"),
        ('{"version": true}', "not a context-rot report"),
        ('{"version": 2, "new": 1}', "version 2, and only 1 can be read"),
        ('{"version": 1, "verdict": "@all", "config": ""}', "`verdict`: Input should be 'pass'"),
        ('{"version": 1, "verdict": "pass"}', "`config`: Field required"),
        ('{"version": 1, "spend": {"usd": NaN}}', "`NaN` is out of range"),
        ('{"version": 1, "spend": {"usd": -500}}', "`-500` is out of range"),
        ('{"version": 1, "verdict": "pass", "config": "", "spend": {"usd": "NaN"}}', "spend.usd"),
        pytest.param("9" * 5_000, "out of range", id="long number"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
    ],
)
def test_garbage_is_refused_with_its_cause(text, cause):
    with pytest.raises(InputError) as refusal:
        read_report(text, "report.json")
    assert cause in str(refusal.value)


def test_an_oversized_report_is_refused(monkeypatch):
    monkeypatch.setattr(jsonfile, "MAX_REPORT_CHARACTERS", 1_000)
    with pytest.raises(InputError, match="over 1,000 characters"):
        read_report(to_json(reports.passing()), "report.json")


def leaves(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from leaves(item)


SAMPLE = to_json(reports.report("regressed", {"a": reports.regressed_suite(cases=3)}))
ODD = [None, 0, -1, 1e15, 10**15, 5e-324, 0.5, "", " ", "\ud800", "1e999", True, [], {}]


@pytest.mark.parametrize("odd", ODD, ids=ascii)
def test_whatever_is_accepted_can_be_rendered(odd):
    data = json.loads(SAMPLE)
    places = list(leaves(data))
    for holder, key in random.Random(ascii(odd)).sample(places, 40):
        before, holder[key] = holder[key], odd
        try:
            read_report(json.dumps(data), "report.json")
        except InputError:
            holder[key] = before
    assert all(every_format(read_report(json.dumps(data), "report.json")).values())


def test_json_and_markdown_load_no_heavy_library():
    program = (
        "import sys; from context_rot.report import jsonfile, markdown;"
        "from tests.support.reports import regressed; jsonfile.render(regressed());"
        "markdown(regressed());"
        "print(*{'jinja2', 'pydantic', 'rich'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, cwd=root)
    assert run.stdout.strip() == b""
