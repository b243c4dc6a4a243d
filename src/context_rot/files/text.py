"""Bytes to text as editors really save it, and text to disk without a half-written file."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from context_rot.core.errors import InputError, Where

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_CODE_PAGES = ("cp1252", "cp1251", "cp932", "cp949", "gb18030")
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def decode(data: bytes, path: str, encoding: str = "") -> str:
    """The file's text, with `\\n` line endings and no byte-order mark."""
    if data.startswith(_LFS_POINTER):
        raise InputError(
            path,
            "this is a Git LFS pointer, not the file itself",
            "Run `git lfs pull`, or set `lfs: true` on the checkout step.",
        )
    try:
        text = data.decode(encoding or encoding_of(data))
    except UnicodeDecodeError as error:
        where = Where(path, data.count(b"\n", 0, error.start) + 1)
        cause = f"byte 0x{data[error.start]:02x} is not valid {error.encoding.upper()}"
        raise InputError(where, cause, "Save the file as UTF-8.") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def encoding_of(data: bytes) -> str:
    import chardet

    # The whole file, since one that is ASCII for megabytes may still end in UTF-8.
    found = chardet.detect(data, max_bytes=len(data) or 1, include_encodings=_UNICODE + _CODE_PAGES)
    return found["encoding"] or "utf-8"


def require_writable(path: Path) -> None:
    """Raise now what `write_text` would raise after the work is paid for."""
    probe = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with _writing(path):
        if path.is_dir():
            raise IsADirectoryError(0, "it is a folder")
        probe.touch()
        probe.unlink()


def write_text(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader or a crash never sees part of it."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    with _writing(path):
        try:
            # A reply may hold half of a surrogate pair, which UTF-8 cannot.
            draft.write_bytes(text.encode("utf-8", "backslashreplace"))
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(
            str(path),
            f"cannot be written ({error.strerror})",
            "Check that its folder is writable, is not a plain file, and has room.",
        ) from None
