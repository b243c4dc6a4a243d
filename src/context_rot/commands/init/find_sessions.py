"""Finds logs and fixtures, and the fewest globs that match only them."""

import glob
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from context_rot.commands.importing.fixture import imported_id
from context_rot.commands.importing.sources import LOG_SUFFIXES
from context_rot.commands.init.repository import Repository, is_sample
from context_rot.core.people import find_details
from context_rot.core.prose_names import find_names
from context_rot.core.redact import Redactor
from context_rot.sessions.reader import log_format

FIXTURE_SUFFIXES = (".yml", ".yaml")

_HEAD_BYTES = 64_000
_READ_SIZES = (1_000_000, 50_000_000)
_SAMPLED_IN_A_FOLDER = 8
_MAX_IN_A_MIXED_FOLDER = 200
_MAX_FOLDERS = 1_000
_SCANNED_FOR_SECRETS = 8_000_000
_LIKELY_FOLDER = re.compile(r"log|session|conversation|chat|tra(ce|nscript|j)|golden|rollout")
# Parsing every JSON file of a large repository would take too long.
_LOG_KEY = re.compile(
    rb'\\?"(role|messages|conversations?|mapping|speaker|haystack_\w+|observations?|sessionId'
    rb"|session_meta|qa|spanId|span_id|traceId|run_type|action|gen_ai\.[\w.]+|part_kind|sender"
    rb'|\w*(?:message|content|answer|reply|response|output|completion)\w*|assistant|bot|ai)\\?"',
    re.I,
)
_TABLES = (".csv", ".tsv")
# Bare questions and answers are taken for a log only under such a name. They may be a test set.
_NAMED_AS_A_LOG = re.compile(
    r"(?<![a-z])(logs?|chats?|chatlogs?|conversations?|sessions?|transcripts?|history|exports?)"
    r"(?![a-z])",
    re.I,
)
_FIXTURE = re.compile(r"^(messages|transcript):", re.M)
_PROBES = re.compile(r"^probes:", re.M)

_Group = tuple[str, str]
"""A folder and a suffix."""


@dataclass(frozen=True)
class Sessions:
    globs: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """Also found, and not proposed."""


def find_sessions(repo: Repository) -> Sessions:
    """Find sessions, preferring imported fixtures. Test data and ignored logs come last."""
    found = _search(repo, repo.files)
    main = [pattern for pattern in found if not is_sample(repo.from_config(pattern))]
    fixtures = [pattern for pattern in main if pattern.endswith(FIXTURE_SUFFIXES)]
    if any(_is_imported(repo, found[pattern]) for pattern in fixtures):
        main = fixtures
    chosen = main or list(_search(repo, repo.ignored_files())) or list(found)
    return Sessions(tuple(chosen), tuple(pattern for pattern in found if pattern not in chosen))


def sensitive(repo: Repository, paths: Sequence[str]) -> Counter[str]:
    """What `import` would redact, as far as the start of each file shows."""
    some = paths[:: len(paths) // 100 + 1]
    redactor = Redactor()
    for path in some:
        text = _text(repo.head(path, _SCANNED_FOR_SECRETS // len(some)))
        redactor.text(text)
        if not path.endswith((".yml", ".yaml")):  # an imported fixture's names are invented already
            details = set(find_details(text))
            labelled = {word for kind, value in details if kind == "name" for word in value.split()}
            redactor.counts.update(kind for kind, _ in details)
            redactor.counts.update("name" for _ in set(find_names(text)) - labelled)
    return redactor.counts


def _search(repo: Repository, paths: Iterable[str]) -> dict[str, str]:
    """Each glob, with one of its files."""
    groups: defaultdict[_Group, list[str]] = defaultdict(list)
    for path in paths:
        if path.lower().endswith((*LOG_SUFFIXES, *FIXTURE_SUFFIXES)):
            groups[posixpath.dirname(path), posixpath.splitext(path)[1]].append(path)
    likely = sorted(groups, key=lambda g: (not _LIKELY_FOLDER.search(g[0]), g[1] != ".jsonl", g))
    whole: set[_Group] = set()
    found: dict[str, str] = {}
    for group in likely[:_MAX_FOLDERS]:
        files = groups[group]
        sample = files[:: len(files) // _MAX_IN_A_MIXED_FOLDER + 1]
        if not any(_is_session(repo, p) for p in files[:: len(files) // _SAMPLED_IN_A_FOLDER + 1]):
            continue
        sessions = [path for path in sample if _is_session(repo, path)]
        # Beside the config, a glob would soon take in the config itself or a package's manifest.
        if sessions == sample and group[0] not in ("", repo.folder):
            whole.add(group)
        else:
            found |= {path: path for path in sessions}
    return dict(sorted((found | _globs(repo, groups, whole)).items()))


def _globs(
    repo: Repository, groups: Mapping[_Group, list[str]], whole: set[_Group]
) -> dict[str, str]:
    """A glob for each folder of logs. Sibling folders, such as dated ones, share one."""
    below = Counter((up, suffix) for folder, suffix in whole for up in _ancestors(folder))
    mixed = {(up, g[1]) for g in groups if g not in whole for up in _ancestors(g[0])}
    globs = {}
    for folder, suffix in sorted(whole):
        clean = [
            up
            for up in _ancestors(folder)
            if (up, suffix) not in mixed
            and up != "."
            and not f"{repo.folder}/".startswith(f"{up}/")
        ]
        top = max(clean, key=lambda up: below[up, suffix], default=folder)
        deep = "**/" if below[top, suffix] > 1 and clean else ""
        globs[f"{glob.escape(top)}/{deep}*{suffix}"] = groups[folder, suffix][0]
    return globs


def _ancestors(folder: str) -> list[str]:
    return [str(path) for path in (PurePosixPath(folder), *PurePosixPath(folder).parents)]


def _is_session(repo: Repository, path: str) -> bool:
    start = repo.head(path, _HEAD_BYTES)
    if path.lower().endswith(FIXTURE_SUFFIXES):
        text = _text(start)
        return _is_imported(repo, path) or bool(_FIXTURE.search(text) and _PROBES.search(text))
    if not (path.lower().endswith(_TABLES) or _LOG_KEY.search(start.replace(b"\0", b""))):
        return False
    for size in _READ_SIZES:
        data = repo.head(path, size)
        if log_format(path, data, data_sets=bool(_NAMED_AS_A_LOG.search(path))):
            return True
        if len(data) < size:
            break
    return False


def _is_imported(repo: Repository, path: str) -> bool:
    return imported_id("", _text(repo.head(path, 100))) is not None


def _text(data: bytes) -> str:
    """Searchable text from the start of a file, in UTF-8 or UTF-16 and cut anywhere."""
    return data.replace(b"\0", b"").decode("utf-8-sig", "ignore")
