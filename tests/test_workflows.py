"""GitHub's workflows, which cannot run here, against actionlint."""

import shutil
import subprocess

import pytest

from support import ROOT


@pytest.mark.parametrize("workflow", sorted(ROOT.glob(".github/workflows/*")), ids=lambda path: path.name)
def test_actionlint_finds_nothing(workflow):
    if not shutil.which("actionlint"):
        pytest.skip("actionlint is not on the PATH: source .ci/setup.d/actionlint.sh")
    done = subprocess.run(["actionlint", workflow], capture_output=True, text=True, cwd=ROOT)
    assert done.returncode == 0, done.stdout + done.stderr
