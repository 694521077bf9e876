"""What `compare` shows of cases and of costs beside the time. The scripted runtime is slow on inputs above 1."""

import numpy as np
import pytest

from scripted.subject import ENV, scripted
from support import cli, result


def test_a_slow_case_among_many_is_timed_and_named(tmp_path):
    np.save("x.npy", np.float32([0] * 399 + [2])[:, None])
    subjects = (scripted(tmp_path, launch_ms=0.3), scripted(tmp_path, launch_ms=0.3, large_input_ms=30))
    timing = ("--time", "100ms", "--processes", 5)
    record = result("compare", *subjects, "--cases", "x.npy", *timing, "--html", "page.html", env=ENV)
    slow = record["entries"][1]["cases"][-1]
    assert slow["rounds"] >= 5 and slow["worse"]
    assert "On case 399," in record["conclusion"]
    assert "of 400 cases were timed" in (tmp_path / "page.html").read_text()


@pytest.mark.unsanitized
def test_far_more_memory_and_a_far_longer_load_are_named(tmp_path):
    subjects = (scripted(tmp_path), scripted(tmp_path, touch_mb=200, load_ms=400))
    text = cli("compare", *subjects, "--runs", 2, "--processes", 3, "--json", "r.json", env=ENV).stdout
    assert "peak memory" in text.splitlines()[0] and "load" in text.splitlines()[0]
    assert "needs far more memory: a peak of 20" in text and "takes far longer to load" in text
    assert "far" not in result("compare", *reversed(subjects), "--runs", 2, env=ENV)["conclusion"].replace(
        str(tmp_path), ""
    )
