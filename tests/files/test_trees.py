from pathlib import Path

import pytest

from context_rot.core.errors import InputError
from context_rot.files.git import GitTree
from context_rot.files.tree import DiskTree, MemoryTree, RecordingTree, join
from tests.support.repo import Repo

FILES = {
    "a.yml": "a",
    "logs/b.json": "b",
    "logs/2026/c.json": "c",
    "logs/.hidden": "",
    "[x].md": "x",
}


@pytest.fixture
def repo(tmp_path):
    repo = Repo.init(tmp_path / "repo")
    repo.commit(FILES)
    return repo


@pytest.fixture(params=["disk", "commit", "snapshot"])
def tree(request, repo):
    trees = {
        "disk": DiskTree(repo.path),
        "commit": GitTree(repo.path, "HEAD"),
        "snapshot": MemoryTree(FILES),
    }
    return trees[request.param]


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("logs/*.json", ["logs/b.json"]),
        ("logs/**/*.json", ["logs/2026/c.json", "logs/b.json"]),
        ("logs", ["logs/2026/c.json", "logs/b.json"]),
        ("*.yml", ["a.yml"]),
        ("[x].md", ["[x].md"]),
        ("nowhere/*", []),
    ],
)
def test_every_tree_globs_alike(tree, pattern, found):
    assert tree.glob(pattern) == found


def test_every_tree_can_be_a_real_folder(tree):
    assert (tree.folder() / "logs/2026/c.json").read_text() == tree.text("logs/2026/c.json") == "c"


def test_reading_a_commit_leaves_the_checkout_alone(repo):
    repo.write({"a.yml": "edited"})
    tree = GitTree(repo.path, "HEAD")
    assert (tree.folder() / "a.yml").read_text() == "a"
    assert repo.git("status", "--porcelain") == "M a.yml"


@pytest.mark.parametrize("path", ["../../secret", "/etc/hostname", "..\\..\\secret"])
def test_a_path_cannot_leave_the_repository(path):
    with pytest.raises(InputError, match="outside the repository"):
        join("prompts", path, "context-rot.yml")


def test_links_work_inside_the_repository_and_cannot_leave_it(repo, tmp_path):
    (tmp_path / "secret").write_text("hidden")
    repo.commit({"inside": Path("logs"), "outside": Path("../secret")})
    for tree in (DiskTree(repo.path), GitTree(repo.path, "HEAD")):
        assert tree.glob("inside/*.json") == ["inside/b.json"]
        assert tree.text("inside/b.json") == "b"
        with pytest.raises(InputError, match="outside the repository"):
            tree.text("outside")


def test_the_credentials_of_a_checkout_cannot_be_a_prompt(repo):
    with pytest.raises(InputError, match="git's own files"):
        DiskTree(repo.path).text(".git/config")


def test_an_unknown_revision_is_bad_input(repo):
    with pytest.raises(InputError, match="no commit here"):
        GitTree(repo.path, "--nonsense")


def test_a_recording_tree_keeps_only_what_was_read():
    tree = RecordingTree(MemoryTree(FILES))
    tree.exists("a.yml")
    tree.text("logs/b.json")
    assert tree.sources == {"logs/b.json": "b"}
