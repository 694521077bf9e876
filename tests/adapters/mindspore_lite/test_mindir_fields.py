"""The .mindir reader against the runtime's loader, on forms that other exporters than our converter write."""

import numpy as np
import pytest

from adapters.mindspore_lite.test_mindspore_formats import MODELS, change_weights, join_fields, split_fields
from models import network
from support import QUICK, infer, notice_codes, refusal, require_runtime, result

TINY = (MODELS / "tiny.mindir").read_bytes()
GRAPH, PRIMITIVE = 7, 12  # of a model
NODE, PARAMETER, INPUT, OUTPUT, ATTRIBUTE = 1, 3, 5, 6, 8  # of a graph
FLOAT16 = 10


def edit(message, path, change):
    """Puts `change(value)` in place of each field that the numbers in `path` lead to. None removes it."""
    if not path:
        return change(message)
    fields = [(key, edit(value, path[1:], change) if key == path[0] else value) for key, value in split_fields(message)]
    return join_fields(field for field in fields if field[1] is not None)


def save(folder, model):
    (folder / "changed.mindir").write_bytes(model)
    return folder / "changed.mindir"


def test_too_few_external_weights_are_refused(tmp_path):
    (tmp_path / "data").write_bytes(b"\x01" + bytes(8192))

    def shorten(values):
        return [(12, join_fields([(1, b"data"), (2, 64), (3, len(values) - 4)]))]

    assert "are stored" in refusal("inspect", change_weights(tmp_path / "short.mindir", shorten))


def test_too_few_weights_of_another_type_are_refused(tmp_path):
    halves = edit(TINY, [GRAPH, PARAMETER, 2], lambda _: FLOAT16)
    halves = edit(halves, [GRAPH, PARAMETER, 9], lambda values: values[: len(values) // 2])
    result("inspect", save(tmp_path, halves))
    short = edit(halves, [GRAPH, PARAMETER, 9], lambda values: values[:-2])
    assert "are stored" in refusal("inspect", save(tmp_path, short))


def test_weights_with_no_values_draw_a_notice(tmp_path):
    require_runtime("mindspore-lite")
    assert "weights_missing" not in notice_codes(result("run", MODELS / "tiny.mindir", *QUICK))
    model = change_weights(tmp_path / "empty.mindir", lambda _: [])
    assert "weights_missing" in notice_codes(result("run", model, *QUICK))


def test_a_newer_type_is_not_taken_for_onnxs(tmp_path):
    model = save(tmp_path, edit(TINY, [GRAPH, INPUT, 2, 2], lambda _: 18))
    assert "float8" not in str(result("inspect", model, env={"INFEROMETER_HOME": tmp_path}))


def test_unnamed_tensors_get_the_names_that_the_runtime_gives(tmp_path):
    require_runtime("mindspore-lite")
    model = edit(TINY, [GRAPH, ATTRIBUTE], lambda _: None)  # so it is not marked as optimised
    for tensor in ([INPUT, 2], [OUTPUT, 2], [NODE, 5, 12]):
        model = edit(model, [GRAPH, *tensor, 7], lambda _: None)
    for use in ([INPUT, 1], [NODE, 1]):
        model = edit(model, [GRAPH, *use], lambda name: b"U0.1:x:0" if name == b"U0.1:U7" else name)
    path, x = save(tmp_path, model), network.example_input()
    outputs, _ = infer(tmp_path, path, {"x:0": x})
    np.testing.assert_allclose(outputs["matmul2"], network.evaluate(x), atol=1e-5)
    described = result("inspect", path)
    assert [each["name"] for each in described["inputs"] + described["outputs"]] == ["x:0", "matmul2"]


@pytest.mark.parametrize(
    ("operator", "listed", "words"),
    [("Switch", False, "an If"), ("switch_layer", True, "an If"), ("NMSWithMask", True, "a non-maximum suppression")],
)
def test_operators_that_values_steer_are_found(tmp_path, operator, listed, words):
    """Nothing uses the operator, so the model still runs."""
    require_runtime("mindspore-lite")
    if listed:
        model = TINY + join_fields([(PRIMITIVE, join_fields([(1, b"unused"), (2, operator.encode())]))])
    else:
        node = join_fields([(1, b"U0.1:U7"), (2, b"U0.1:unused"), (4, operator.encode())])
        model = edit(TINY, [GRAPH], lambda graph: graph + join_fields([(NODE, node)]))
    path = save(tmp_path, model)
    notices = result("compare", path, path, *QUICK)["notices"]
    assert any(f"may steer {words}" in notice["message"] for notice in notices)
