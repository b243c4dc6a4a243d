"""Finding a model's files: in a folder, in the download cache, or on the Hub."""

import os
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from context_rot.config.model import Model
from context_rot.core.errors import MeasureError, ModelGoneError
from context_rot.core.untyped_json import well_formed
from context_rot.models.providers.api_error import quote


def source_of(model: Model) -> str:
    """The folder that `name` means, or else `name` as a Hub id."""
    folder = os.path.join(model.config_dir, os.path.expanduser(model.name))
    return folder if os.path.isdir(folder) else model.name


def token_counter(model: Model) -> Callable[[str], int]:
    """Counts with the model's own tokenizer, without the seconds that importing torch takes."""
    tokenizer = _plain_tokenizer(source_of(model))
    return lambda text: len(tokenizer.encode(well_formed(text), add_special_tokens=False))


def require(*packages: str) -> None:
    if absent := [name for name in packages if find_spec(name) is None]:
        raise MeasureError(
            f"The `local` provider needs {' and '.join(absent)}. Install torch's CPU build "
            "(`pip install torch` may bring gigabytes of CUDA: see pytorch.org/get-started), "
            'then run `pip install ".[local]"` in a clone of context-rot.'
        )


def pretrained(kind: Any, name: str, **options: Any) -> Any:
    """`kind.from_pretrained`, touching the network and stderr only for what must be downloaded."""
    from transformers.utils import logging

    logs: Any = logging
    logs.set_verbosity_error()
    logs.disable_progress_bar()
    options["trust_remote_code"] = False
    try:
        return kind.from_pretrained(name, local_files_only=True, **options)
    except Exception:  # files that are absent show up as errors of many kinds
        logs.enable_progress_bar()
    try:
        return kind.from_pretrained(name, **options)
    except Exception as error:
        raise _cannot_load(name, error) from None


def version_of(name: str) -> str:
    """A downloaded model's name and commit. A folder has no version."""
    from huggingface_hub import try_to_load_from_cache

    config = None if os.path.isdir(name) else try_to_load_from_cache(name, "config.json")
    return f"{name}@{Path(config).parent.name[:12]}" if isinstance(config, str) else ""


@cache
def _plain_tokenizer(name: str) -> Any:
    require("tokenizers", "transformers")
    from tokenizers import Tokenizer

    path = _tokenizer_file(name)
    try:
        tokenizer = Tokenizer.from_file(path) if path else _converted_tokenizer(name)
    except MeasureError:
        raise
    except Exception as error:  # tokenizers raises nothing narrower
        raise _cannot_load(name, error) from None
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True
    return tokenizer


def _converted_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    return pretrained(AutoTokenizer, name).backend_tokenizer


def _tokenizer_file(name: str) -> str | None:
    if os.path.isdir(name):
        path = os.path.join(name, "tokenizer.json")
        return path if os.path.isfile(path) else None

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    try:
        cached = try_to_load_from_cache(name, "tokenizer.json")
        return cached if isinstance(cached, str) else str(hf_hub_download(name, "tokenizer.json"))
    except RemoteEntryNotFoundError:
        return None
    except Exception as error:
        raise _cannot_load(name, error) from None


def _cannot_load(name: str, error: Exception) -> MeasureError:
    told = f'Cannot load the model `{name}`: "{quote(str(error))}".'
    if "trust_remote_code" in str(error):
        return MeasureError(
            f"The model `{name}` needs code from its own repository, which is never run. "
            "Serve it yourself and use `openai-compatible`."
        )
    kind = ModelGoneError if "not a valid model identifier" in str(error) else MeasureError
    return kind(
        f"{told} Give a Hugging Face model id or a folder as `name`; a gated model needs HF_TOKEN."
    )
