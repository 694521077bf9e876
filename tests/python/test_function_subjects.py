"""A function as a model of the Python API."""

import functools
import re
import subprocess
import sys

import numpy as np
import pytest

import inferometer
from models import network
from support import ROOT


def run_script(folder, source):
    (folder / "script.py").write_text(source)
    return subprocess.run([sys.executable, "script.py"], cwd=folder, capture_output=True, text=True, timeout=120)


def test_a_function_finds_the_callers_modules(model, tmp_path):
    (tmp_path / "subject.py").write_text("from models import network\ndef forward(x): return network.evaluate(x)\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        forward = __import__("subject").forward
        result = inferometer.compare(forward, model, input=network.example_input(), time="10ms", quiet=True)
    assert result.entries[0].subject.label == "subject.py:forward"
    assert result.entries[1].agreement.verdict == "agree"


@pytest.mark.parametrize(
    ("function", "message"),
    [(lambda x: x, "top level"), (functools.partial(np.add, 1), "FILE.py:NAME"), (abs, "in no .py file")],
)
def test_what_another_process_cannot_import_is_refused(function, message):
    with pytest.raises(inferometer.UsageError, match=message):
        inferometer.run(function, shape=(1,))


def test_the_example_of_the_docs_runs_only_with_its_guard(tmp_path):
    example = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)[1]
    assert "script.py:softmax on python" in run_script(tmp_path, example).stdout
    unguarded = run_script(tmp_path, example.replace('if __name__ == "__main__"', "if True"))
    assert "which would never end" in unguarded.stderr
