import io

from rich.console import Console

from context_rot.report import jsonfile, junit_xml, log_text, markdown, print_report
from context_rot.report.headline import headline as plain_headline
from context_rot.report.html import dashboard
from context_rot.report.output import sanitize


def headline(report):
    return log_text(plain_headline(sanitize(report)))


def to_json(report):
    return jsonfile.render(sanitize(report))


def html(report):
    return dashboard.render(sanitize(report))


def junit(report):
    return junit_xml.render(sanitize(report))


def printed(report, width=80, encoding="utf-8", **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_report(report, Console(file=stream, width=width, _environ={}, **options))
    stream.seek(0)
    return stream.read()


def every_format(report):
    forms = (headline, to_json, markdown, html, junit, printed)
    return {form.__name__: form(report) for form in forms}
