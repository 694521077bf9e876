"""What is read from .onnx and .ort files, and which files are refused."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from conformance.driver import Driver, SessionError
from models import onnx_models
from models.onnx_models import build, node, tensor
from support import QUICK, notice_codes, refusal, result

EXTERNAL = {"save_as_external_data": True, "size_threshold": 0, "location": "weights.bin"}
TABLE = np.zeros((7, 3), "f4")


@pytest.fixture(scope="module")
def driver():
    with Driver() as driver:
        yield driver


@pytest.fixture(params=["onnx", "ort"])
def in_format(request):
    return lambda path: path if request.param == "onnx" else onnx_models.to_ort(path, path.with_suffix(".ort"))


def refuses(driver, model, pattern):
    with pytest.raises(SessionError, match=f"^file: .*{pattern}"):
        driver.open(model)


def test_types_shapes_and_named_dimensions(driver, tmp_path, in_format):
    model = in_format(onnx_models.tiny(tmp_path / "tiny.onnx"))
    record = result("inspect", model)
    assert record["format"] == model.suffix[1:]
    assert record["runtimes"][0] == "onnxruntime"
    tensors = [(each["name"], each["dtype"], each["shape"]) for each in record["inputs"] + record["outputs"]]
    assert tensors == [("x", "float32", [None, 16]), ("y", "float32", [None, 4])]
    assert driver.open(model).describe()["inputs"][0]["dim_names"] == ["batch", ""]


def test_every_prefix_of_a_file_is_refused(driver, tmp_path):
    content = onnx_models.add_one(tmp_path / "whole.onnx").read_bytes()
    for size in range(1, len(content)):
        (tmp_path / "cut.onnx").write_bytes(content[:size])
        refuses(driver, tmp_path / "cut.onnx", "cut short")


def test_a_cut_ort_file_is_refused(driver, tmp_path):
    content = onnx_models.to_ort(onnx_models.add_one(tmp_path / "m.onnx"), tmp_path / "m.ort").read_bytes()
    for size in range(8, len(content) - 4, 7):
        (tmp_path / "cut.ort").write_bytes(content[:size])
        refuses(driver, tmp_path / "cut.ort", "cut short")


@pytest.mark.parametrize(
    "content",
    [b"\n\n:notes", b"ir_version: 8\ngraph {}", b"(1, 2)", b'"8:"', numpy_helper.from_array(TABLE).SerializeToString()],
)
def test_other_content_is_not_taken_for_onnx(driver, tmp_path, content):
    (tmp_path / "model.onnx").write_bytes(content)
    refuses(driver, tmp_path / "model.onnx", "no model format")


def test_subgraphs_may_not_nest_without_end(driver, tmp_path):
    def field(number, payload):
        size, length = len(payload), b""
        while size >= 0x80:
            size, length = size >> 7, length + bytes([size & 0x7F | 0x80])
        return bytes([number << 3 | 2]) + length + bytes([size]) + payload

    graph = b""
    for _ in range(2000):
        graph = field(1, field(5, field(6, graph)))
    (tmp_path / "deep.onnx").write_bytes(b"\x08\x08" + field(7, graph))
    refuses(driver, tmp_path / "deep.onnx", "nest more than")


def test_external_weights_are_among_the_files(tmp_path):
    model = onnx_models.tiny(tmp_path / "tiny.onnx", **EXTERNAL)
    files = result("run", model, *QUICK)["subject"]["model"]["files"]
    assert [(file["role"], file["path"]) for file in files] == [
        ("model", str(model)),
        ("weights", str(tmp_path / "weights.bin")),
    ]
    assert "names its own weights" in refusal("run", model, "--part", f"weights={model}")


def test_missing_or_short_weights_are_refused(driver, tmp_path):
    model, weights = onnx_models.tiny(tmp_path / "tiny.onnx", **EXTERNAL), tmp_path / "weights.bin"
    size = weights.stat().st_size
    weights.write_bytes(weights.read_bytes()[:-1])
    refuses(driver, model, f"weights.bin is cut short: expected at least {size} bytes, found {size - 1}")
    weights.write_text("version https://git-lfs.github.com/spec/v1\n")
    refuses(driver, model, "Git LFS pointer")
    weights.unlink()
    refuses(driver, model, "weights.bin cannot be read")


def test_weights_of_a_subgraph_are_checked_too(driver, tmp_path):
    constant = node("Constant", [], ["table"], value=numpy_helper.from_array(TABLE, "table"))
    branch = helper.make_graph([constant], "branch", [], [tensor("table", "f4", TABLE.shape)])
    nodes = [node("If", ["x"], ["y"], then_branch=branch, else_branch=branch)]
    inputs, outputs = [tensor("x", "?", [])], [tensor("y", "f4", TABLE.shape)]
    model = build(tmp_path / "m.onnx", nodes, inputs, outputs, convert_attribute=True, **EXTERNAL)
    (tmp_path / "weights.bin").unlink()
    refuses(driver, model, "weights.bin cannot be read")


def test_weights_outside_the_models_folder_are_refused(driver, tmp_path):
    proto = onnx.load(onnx_models.add_one(tmp_path / "m.onnx"))
    (tmp_path / "inner").mkdir()
    (tmp_path / "weights.bin").write_bytes(bytes(4))
    weight = proto.graph.initializer[0]
    weight.data_location = TensorProto.EXTERNAL
    entry = weight.external_data.add(key="location")
    for entry.value in ("../weights.bin", str(tmp_path / "weights.bin"), ""):
        (tmp_path / "inner/m.onnx").write_bytes(proto.SerializeToString())
        refuses(driver, tmp_path / "inner/m.onnx", "within the model's folder")


@pytest.mark.parametrize(("ir_version", "blocks"), [(3, False), (8, True)])
def test_weights_listed_as_inputs_are_left_alone(tmp_path, ir_version, blocks):
    model = onnx_models.tiny(tmp_path / "tiny.onnx", batch=1, weights_as_inputs=True, opset=8, ir_version=ir_version)
    record = result("run", model, *QUICK)
    assert [each["name"] for each in record["inputs"]] == ["x"]
    assert "weights_as_inputs" in notice_codes(record)
    (message,) = (each["message"] for each in record["notices"] if each["code"] == "weights_as_inputs")
    assert message.startswith("6 weights")
    assert ("blocks optimisation" in message) == blocks


def test_an_input_that_is_a_map_is_refused(driver, tmp_path):
    kind = helper.make_map_type_proto(TensorProto.INT64, helper.make_tensor_type_proto(TensorProto.FLOAT, [1]))
    x, y = (helper.make_value_info(name, kind) for name in "xy")
    model = build(tmp_path / "m.onnx", [node("Identity", ["x"], ["y"])], [x], [y])
    refuses(driver, model, "input 'x' is of the map type")


def test_quantisation_of_inputs_and_outputs(driver, tmp_path, in_format):
    nodes = [
        node("DequantizeLinear", ["x", "scales", "points"], ["real"], axis=-1),
        node("Neg", ["real"], ["negated"]),
        node("QuantizeLinear", ["negated", "scale"], ["y"]),
    ]
    weights = {"scales": np.array([0.5, 0.25], "f4"), "points": np.array([-3, 4], "i1"), "scale": np.float32(2)}
    model = build(tmp_path / "m.onnx", nodes, [tensor("x", "i1", [1, 2])], [tensor("y", "u1", [1, 2])], weights)
    described = driver.open(in_format(model)).describe()
    assert described["inputs"][0]["quantization"] == {"scales": [0.5, 0.25], "zero_points": [-3, 4], "axis": 1}
    assert described["outputs"][0]["quantization"] == {"scales": [2], "zero_points": [0], "axis": 0}


def generated(folder, model, *args):
    result("run", model, *QUICK, "--save-inputs", folder / "saved.npz", *args)
    return np.load(folder / "saved.npz")


def test_an_index_covers_its_table_through_a_cast_and_a_reshape(tmp_path, in_format):
    model = in_format(onnx_models.embedding(tmp_path / "m.onnx", rows=5))
    assert set(generated(tmp_path, model, "--dim", "length=500")["ids"].ravel()) == set(range(5))


def gather(indices, table="table", **attributes):
    return node("Gather", [table, indices], ["y"], **attributes)


def in_branch(inner):
    branch = helper.make_graph([inner], "branch", [], [tensor("y", "f4", None)])
    return node("If", ["true"], ["chosen"], then_branch=branch, else_branch=branch)


INDEXING = {
    "second axis": ([gather("n", axis=-1)], 3),
    "shifted": ([node("Add", ["n", "two"], ["shifted"]), gather("shifted")], 5),
    "quantised table": ([node("DequantizeLinear", ["bytes", "half"], ["real"]), gather("n", "real")], 4),
    "two tables": ([node("Gather", ["bytes", "n"], ["other"]), gather("n")], 4),
    "in a subgraph": ([in_branch(gather("n"))], 7),
}


@pytest.mark.parametrize("case", INDEXING)
def test_an_index_stays_inside_its_table(tmp_path, case):
    nodes, rows = INDEXING[case]
    weights = {"table": TABLE, "bytes": np.zeros((4, 3), "i1"), "half": np.float32(0.5), "two": 2, "true": True}
    model = build(
        tmp_path / "m.onnx", nodes, [tensor("n", "i8", [500])], [tensor(nodes[-1].output[0], "f4", None)], weights
    )
    assert set(generated(tmp_path, model)["n"]) == set(range(rows))


@pytest.mark.parametrize(
    ("op", "data", "size", "outputs"),
    [
        ("TopK", TABLE, 1, {"y": "f4", "where": "i8"}),
        ("Tile", TABLE, 2, {"y": "f4"}),
        ("Expand", TABLE, 2, {"y": "f4"}),
        ("Reshape", TABLE, 1, {"y": "f4"}),
        ("Reshape", TABLE, 2, {"y": "f4"}),
        ("Div", np.full(2000, 1000), 2000, {"y": "i8"}),
        ("Mod", np.full(2000, 1000), 2000, {"y": "i8"}),
    ],
)
def test_counts_shapes_and_divisors_get_values_that_run(tmp_path, op, data, size, outputs):
    declared = [tensor(name, dtype, None) for name, dtype in outputs.items()]
    nodes = [node(op, ["data", "n"], list(outputs))]
    model = build(tmp_path / "m.onnx", nodes, [tensor("n", "i8", [size])], declared, {"data": data})
    assert 0 < np.prod(result("run", model, *QUICK)["outputs"][0]["shape"]) <= data.size
