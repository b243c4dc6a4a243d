"""Users' regular expressions, which run under a time limit."""

from context_rot.grading.outcome import quote

TIME_LIMIT = 2.0
"""Seconds for one pattern on one text. An ordinary search takes microseconds."""


class SlowPatternError(Exception):
    """A pattern ran out of time. Whoever knows its rule or probe turns this into an InputError."""


def search(pattern: str, text: str, *, ignore_case: bool = False) -> str | None:
    """The first text that `pattern` matches."""
    import regex

    try:
        match = regex.search(pattern, text, regex.I if ignore_case else 0, timeout=TIME_LIMIT)
    except TimeoutError:
        cause = f"the pattern {quote(pattern)} ran for more than {TIME_LIMIT:g} seconds on one text"
        raise SlowPatternError(cause) from None
    return match[0] if match else None


def pattern_problem(pattern: str) -> str | None:
    import regex

    pattern = str(pattern)
    if "\b" in pattern:
        return (
            "in double quotes, YAML reads `\\b` as a backspace, so this pattern would never match. "
            "Put it in single quotes."
        )
    try:
        regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        return (
            f"{quote(pattern)} is not a valid regular expression ({error}). "
            "Put a backslash before a symbol that stands for itself."
        )
    return None
