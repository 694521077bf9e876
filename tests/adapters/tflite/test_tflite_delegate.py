"""External delegates, with delegate.c. conformance.py has the cases in which all goes well."""

import shlex
import shutil

import numpy as np
import pytest

from adapters.tflite.conformance import ON_TFLITE, X, build_delegate, doubled, effective, tiny_model, with_delegate
from conformance.driver import Driver, SessionError
from models import tflite_models
from support import PROGRAM, QUICK, cli, infer, refusal, require_runtime, result, runtimes


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    require_runtime("tflite")
    return build_delegate(tmp_path_factory.mktemp("delegate"))


def test_a_delegate_that_cannot_work_is_an_error(library, tmp_path):
    model = doubled(tmp_path)
    for path, options, words in (
        (model, with_delegate(tmp_path / "absent.so"), "absent.so"),
        (model, with_delegate(tiny_model(tmp_path)), "is no external delegate"),
        (model, with_delegate(library, "delegate_options=bias:1"), "did not start: no such option"),
        (model, with_delegate(library, "delegate_options=Bias=1"), "found 'Bias=1'"),
        (model, (*ON_TFLITE, "--option", "delegate_options=Bias:1"), "needs --option delegate=PATH"),
        (model, ("--option", f"delegate={library}"), "--runtime tflite has it"),
        (tiny_model(tmp_path), with_delegate(library, "cpu_fallback=on"), "takes 0 of the model's"),
    ):
        assert words in refusal("run", path, *options)


def test_an_entry_whose_share_cannot_be_read_is_refused(library, tmp_path):
    path = tflite_models.two_entries().save(tmp_path / "m.tflite")
    assert "first graph" in refusal("run", path, *with_delegate(library))


def test_a_resize_delegates_again_and_cannot_fall_back(library, tmp_path):
    options = {"delegate": library, "delegate_options": "Bias:1;Most:32", "cpu_fallback": "on"}
    with Driver() as driver:
        session = driver.open(doubled(tmp_path, "NEG"), runtime="tflite", options=options)
        for x in (X, np.tile(X, (2, 1))):
            np.testing.assert_array_equal(session.infer(x), -(2 * x + 1))
        with pytest.raises(SessionError, match="takes 0 of"):
            session.infer(np.tile(X, (3, 1)))
        np.testing.assert_array_equal(session.infer(X), -(2 * X + 1))


def test_state_that_the_delegate_keeps_to_itself_is_refused(library, tmp_path):
    model = tflite_models.fused_lstm()
    (y,) = model.graph.outputs
    model.op("ADD", [y, y], model.output("twice", "f4", [1, None, 3]), tflite_models.options("Add"))
    model.table.signatureDefs.clear()
    path, x = model.save(tmp_path / "m.tflite"), np.ones((1, 2, 3), "f4")
    options = with_delegate(library, "cpu_fallback=on")
    outputs, _ = infer(tmp_path, path, {"x": x}, *options, "--option", "delegate_options=Bias:1")
    np.testing.assert_allclose(outputs["twice"], 2 * tflite_models.lstm_reference(x) + 1, atol=1e-5)
    assert "cannot be reset" in refusal("run", path, *QUICK, *options, "--option", "delegate_options=Drift:1")


def test_no_output_may_replace_the_delegate(library, tmp_path):
    copy = shutil.copy(library, tmp_path)
    assert "replace" in cli("run", doubled(tmp_path), *with_delegate(copy), "--json", copy, code=2).stderr


def test_with_via_the_delegate_is_the_far_machines(library, tmp_path):
    """The file exists only once the far end's shell has started."""
    far, there = tmp_path / "far", tmp_path / "board/libnpu.so"
    there.parent.mkdir()
    start = ["sh", "-c", f'cp {library} {there} && exec "$@"', "sh"]
    via = shlex.join([*start, "env", f"PATH={PROGRAM.parent}:/usr/bin:/bin", f"INFEROMETER_HOME={far}"])
    model = f"{doubled(tmp_path)}@delegate={there}@delegate_options=Bias:3"
    flags = (*ON_TFLITE, "--library", runtimes()["tflite"]["library"], "--via", via)
    outputs, record = infer(tmp_path, model, {"x": X}, *flags)
    np.testing.assert_array_equal(outputs["y"], 2 * X + 3)
    assert effective(record, "delegate") == "1 of 1 operators"
    result("run", doubled(tmp_path), *QUICK, *flags, "--option", f"delegate={there}")
    assert library.read_bytes() not in [path.read_bytes() for path in (far / "via/files").iterdir()]
