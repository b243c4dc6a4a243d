"""Bytes to text as editors really save it, and text to disk without a half-written file."""

import codecs
import os
import secrets
from pathlib import Path

from context_rot.core.errors import InputError, Where

# UTF-32 first: its little-endian mark begins with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LFS_POINTER = b"version https://git-lfs.github.com/spec/"


def decode(data: bytes, path: str) -> str:
    """The file's text, with `\\n` line endings and no byte-order mark."""
    if data.startswith(_LFS_POINTER):
        raise InputError(
            path,
            "this is a Git LFS pointer, not the file itself",
            "Run `git lfs pull`, or set `lfs: true` on the checkout step.",
        )
    encoding = _encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        raise InputError(
            Where(path, data.count(b"\n", 0, error.start) + 1),
            f"byte 0x{data[error.start]:02x} is not valid {encoding.upper()}",
            "Save the file as UTF-8.",
        ) from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _encoding(data: bytes) -> str:
    for mark, name in _MARKS:
        if data.startswith(mark):
            return name
    # Without a mark, UTF-16 shows in the zero byte beside each ASCII character.
    even, odd = data[0:200:2], data[1:200:2]
    if odd.count(0) > len(odd) / 2:
        return "utf-16-le"
    if even.count(0) > len(even) / 2:
        return "utf-16-be"
    return "utf-8"


def write_text(path: Path, text: str) -> None:
    """Replace `path` in one step, so that a reader or a crash never sees part of it."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            # A reply may hold half of a surrogate pair, which UTF-8 cannot.
            draft.write_bytes(text.encode("utf-8", "backslashreplace"))
            os.replace(draft, path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            str(path),
            f"cannot be written ({error.strerror})",
            "Check that its folder is writable and the disk has room.",
        ) from None
