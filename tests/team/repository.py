"""A git repository of a test's own, which takes no settings from the user."""

import os
import shutil
import subprocess

import numpy as np
import pytest

from models import onnx_models

SETTINGS = {"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_NOSYSTEM": "1"} | {
    f"GIT_{role}_{fact}": "test" for role in ("AUTHOR", "COMMITTER") for fact in ("NAME", "EMAIL")
}


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)

    def git(self, *words):
        return subprocess.check_output(
            ["git", *map(str, words)], cwd=self.folder, env=os.environ | SETTINGS, text=True
        ).strip()

    def commit(self):
        """Commits everything, and calls that origin/main too."""
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", "models")
        self.git("update-ref", "refs/remotes/origin/main", "HEAD")
        return self.git("rev-parse", "HEAD")

    def use_lfs(self, pattern):
        if not shutil.which("git-lfs"):
            pytest.skip("Git LFS is not installed: bash -e .ci/setup.d/git.sh")
        self.git("lfs", "install", "--local", "--skip-repo")
        self.git("lfs", "track", pattern)

    def clone(self, folder, *options):
        self.git("clone", "--quiet", *options, self.folder.as_uri(), folder)
        return Repository(folder)

    def scaler(self, path, factor, weights=None):
        """y = factor * x on 256 floats, with the factor in a file of its own."""
        model = self.folder / path
        weights = weights or f"{model.name}.data"
        (model.parent / weights).parent.mkdir(parents=True, exist_ok=True)
        (model.parent / weights).unlink(missing_ok=True)
        x, y = (onnx_models.tensor(name, "f4", [1, 256]) for name in "xy")
        return onnx_models.build(
            model,
            [onnx_models.node("Mul", ["x", "w"], ["y"])],
            [x],
            [y],
            {"w": np.full(256, factor, "f4")},
            save_as_external_data=True,
            location=weights,
            size_threshold=0,
        )
