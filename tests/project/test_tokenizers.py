import os
import time

import pytest

from context_rot.config.model import Model
from context_rot.core.tokens import in_pieces
from context_rot.project import tokenizers
from context_rot.project.tokenizers import Tokenizers


def pieces(text):
    seen = []
    assert in_pieces(lambda piece: seen.append(piece) or len(piece))(text) == len(text)
    return seen


@pytest.mark.parametrize("run", [" ", "\n ", "a", "e\u0301", "語", "-_", "7", "\U0001f600"])
def test_a_long_run_is_counted_in_short_pieces(run):
    assert max(map(len, pieces(f"Hello {run * 100_000} world"))) < 17_000


@pytest.mark.parametrize("text", ["Some words. ", '{"a":1},', "aGVsbG8x/", "日本語の文, です。\n"])
def test_ordinary_text_is_counted_whole(text):
    assert len(pieces(text * 10_000)) == 1


@pytest.mark.skipif("TIKTOKEN_CACHE_DIR" not in os.environ, reason="needs tiktoken's vocabulary")
def test_a_million_spaces_do_not_crash_the_real_tokenizer():
    tokenizer = Tokenizers(print).choose("o200k_base", None, Model("openai", "m"))
    assert 0 < tokenizer.text(" " * 1_000_000 + "a") < 100_000


def test_a_panic_does_not_exit_as_a_regression_does(project, monkeypatch):
    class Panic(BaseException):
        pass

    def panic(*_):
        raise Panic

    monkeypatch.setattr(Tokenizers, "choose", panic)
    assert project.run("plan").code == 3


@pytest.mark.parametrize(("on_disk", "chosen"), [(True, "o200k_base"), (False, "estimate")])
def test_only_a_download_can_take_too_long(on_disk, chosen, monkeypatch, tmp_path):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(tokenizers, "_PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr("tiktoken.get_encoding", lambda name: time.sleep(0.5))
    if on_disk:
        (tmp_path / "fb374d419588a4632f3f557e76b4b70aebbca790").touch()  # tiktoken's name for it
    assert Tokenizers(print).choose("auto", None, Model("openai", "m")).name == chosen
