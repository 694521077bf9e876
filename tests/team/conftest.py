import functools

import pytest

from scripted.subject import ENV, scripted
from team.repository import SETTINGS, Repository


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def script(tmp_path, monkeypatch):
    for name, value in ENV.items():
        monkeypatch.setenv(name, value)
    return functools.partial(scripted, tmp_path)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """It is the working folder, and temporary files go to its sibling `temporary`."""
    (tmp_path / "temporary").mkdir()
    for name, value in (SETTINGS | {"TMPDIR": str(tmp_path / "temporary")}).items():
        monkeypatch.setenv(name, value)
    made = Repository(tmp_path / "repository")
    made.git("init", "--quiet", "--initial-branch", "main")
    monkeypatch.chdir(made.folder)
    return made
