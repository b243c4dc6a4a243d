"""Prints what the composite action's other steps need to know of a config, as step outputs."""

import os
from collections.abc import Mapping

from context_rot.ci.folders import find_folders
from context_rot.ci.inputs import read_inputs
from context_rot.core.errors import InputError
from context_rot.files.tree import DiskTree
from context_rot.project.config_file import load_config, short_name


def describe_config(env: Mapping[str, str]) -> dict[str, str]:
    folders = find_folders(read_inputs(env, {}), env)
    try:
        models = load_config(DiskTree(folders.root), folders.config_name).models
        local = any(model.provider == "local" for model in models)
    except InputError:
        local = False  # the run itself reports the error, in the comment
    return {"name": short_name(folders.config_name), "local-model": str(local).lower()}


if __name__ == "__main__":
    for name, value in describe_config(os.environ).items():
        print(f"{name}={value}")
