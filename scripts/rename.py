"""Rename the action, in every file that names it: `python -m scripts.rename OWNER/NAME`."""

import argparse
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
_HOME = "src/context_rot/commands/init/workflow_steps.py"


def rename(root, new):
    """Return the files that were changed."""
    old = re.search(r'(?m)^REPOSITORY = "(.*)"$', (root / _HOME).read_text("utf-8"))[1]
    search = ["git", "-C", root, "grep", "-zlIiF", old]
    names = subprocess.run(search, check=True, capture_output=True, text=True).stdout.split("\0")
    # Not a path that only begins or ends alike, such as that of a config file.
    pattern = rf"(?i)(?<![\w.-])(ghcr\.io/)?{re.escape(old)}(?![\w-]|\.\w)"
    changed = []
    for name in filter(None, names):
        text = (root / name).read_bytes().decode()
        # A registry takes lower case only.
        renamed = re.sub(pattern, lambda found: found[1] + new.lower() if found[1] else new, text)
        if renamed != text:
            (root / name).write_bytes(renamed.encode())
            changed.append(name)
    return changed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", metavar="OWNER/NAME")
    name = parser.parse_args().name
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]*/[\w.-]+", name, re.ASCII):
        parser.error("give the repository as OWNER/NAME")
    print("\n".join(rename(ROOT, name)))


if __name__ == "__main__":
    main()
