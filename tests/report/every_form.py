import io

from rich.console import Console

from context_rot.report import headline, html, junit, markdown, print_report, to_json


def printed(report, width=80, encoding="utf-8", **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding)
    print_report(report, Console(file=stream, width=width, _environ={}, **options))
    stream.seek(0)
    return stream.read()


def every_form(report):
    forms = (headline, to_json, markdown, html, junit, printed)
    return {form.__name__: form(report) for form in forms}
