import os
import subprocess
import sys
from pathlib import Path

from context_rot.report import markdown, write_reports
from tests.report.formats import every_format
from tests.support import reports

FILES = {
    "report.json": "to_json",
    "report.md": "markdown",
    "report.html": "html",
    "junit.xml": "junit",
}
KEY = "sk-proj-" + "Ab3dEf6h" * 5


def test_no_form_holds_a_key_or_the_clipped_start_of_one(tmp_path):
    report = reports.with_text(reports.mixed(), f" {'x' * 50} {KEY}")
    write_reports(report, tmp_path)
    texts = [
        *every_format(report).values(),
        *(path.read_text("utf-8") for path in tmp_path.iterdir()),
        markdown(reports.passing(), notes=[KEY], run_url=f"https://ci.test/?key={KEY}"),
    ]
    assert len(texts) == 11
    for text in texts:
        assert "sk-proj" not in text
        assert "REDACTED" in text


def test_another_process_writes_the_same_bytes(tmp_path):
    program = (
        "import pathlib, sys; from context_rot.report import write_reports;"
        "from tests.support.reports import mixed; write_reports(mixed(), pathlib.Path(sys.argv[1]))"
    )
    subprocess.run(
        [sys.executable, "-c", program, tmp_path / "new"],
        check=True,
        cwd=Path(__file__).parents[2],
        env=os.environ | {"PYTHONHASHSEED": "1", "LC_ALL": "C"},
    )
    forms = every_format(reports.mixed())
    written = {path.name: path.read_bytes() for path in (tmp_path / "new").iterdir()}
    assert written == {name: forms[form].encode() for name, form in FILES.items()}
