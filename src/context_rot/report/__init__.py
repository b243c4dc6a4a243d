"""The report and its formats: JSON, Markdown, HTML, JUnit and the terminal."""

from context_rot.report.comment import COMMENT_LIMIT, SUMMARY_LIMIT
from context_rot.report.jsonfile import read_report, report_schema
from context_rot.report.output import markdown, print_report, write_reports
from context_rot.report.text import log_text
from context_rot.report.wording import ACCEPT_LABEL

__all__ = [
    "ACCEPT_LABEL",
    "COMMENT_LIMIT",
    "SUMMARY_LIMIT",
    "log_text",
    "markdown",
    "print_report",
    "read_report",
    "report_schema",
    "write_reports",
]
