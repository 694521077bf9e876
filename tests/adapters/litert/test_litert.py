import subprocess

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from models import network, tflite_models
from models.tflite_models import Model, options
from support import QUICK, infer, notice_codes, refusal, require_runtime, result, runtimes


@pytest.fixture(autouse=True)
def installed():
    require_runtime("litert")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.tflite"


def test_outputs_equal_the_vendors_on_the_saved_inputs(tmp_path, path):
    tflite_models.convolutions(12, 8, 3).save(path)
    result("run", path, *QUICK, "--save-inputs", tmp_path / "in.npz", "--save-outputs", tmp_path / "out.npz")
    interpreter = Interpreter(str(path))
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], np.load(tmp_path / "in.npz")["x"])
    interpreter.invoke()
    expected = interpreter.get_tensor(interpreter.get_output_details()[0]["index"])
    np.testing.assert_array_equal(np.load(tmp_path / "out.npz")["y"], expected)


@pytest.mark.parametrize("dtype", ["?", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"])
def test_element_types(tmp_path, path, dtype):
    x = np.arange(8).reshape(2, 4).astype(dtype)
    outputs, _ = infer(tmp_path, tflite_models.reshape(dtype).save(path), {"x": x})
    np.testing.assert_array_equal(outputs["y"], x.ravel(), strict=True)


@pytest.mark.parametrize("dtype", ["INT2", "INT4", "UINT4", "BFLOAT16", "FLOAT8_E4M3FN", "FLOAT8_E5M2"])
def test_element_types_that_numpy_lacks(tmp_path, path, dtype):
    tflite_models.reshape(dtype).save(path)
    record = result("run", path, *QUICK, "--save-inputs", tmp_path / "in.npz", "--save-outputs", tmp_path / "out.npz")
    assert record["outputs"][0]["dtype"] == dtype.lower()
    fed = np.load(tmp_path / "in.npz")["x"]
    assert fed.any() and np.load(tmp_path / "out.npz")["y"].tobytes() == fed.tobytes()


def test_strings(tmp_path, path):
    x = np.array([["", "a", "größer", "x" * 5000], ["b", "c", "d", ""]])
    outputs, _ = infer(tmp_path, tflite_models.reshape("STRING").save(path), {"x": x})
    assert outputs["y"].tolist() == x.ravel().tolist()


def test_entries_and_their_names(tmp_path, path):
    tflite_models.two_entries().save(path)
    inputs = {"a": np.float32([5, 6, 7]), "b": np.float32([1, 2, 4])}
    assert infer(tmp_path, path, inputs)[0]["y"].tolist() == [6, 8, 11]
    assert infer(tmp_path, path, inputs, "--entry", "difference")[0]["y"].tolist() == [4, 4, 3]


def test_a_signature_without_a_name(tmp_path, path):
    model = tflite_models.two_entries()
    model.table.signatureDefs[0].signatureKey = ""
    inputs = {"a": np.float32([5, 6, 7]), "b": np.float32([1, 2, 4])}
    assert infer(tmp_path, model.save(path), inputs, "--entry", "signature0")[0]["y"].tolist() == [4, 4, 3]


def test_weights_after_the_flatbuffer(tmp_path, path):
    x = network.example_input()
    outputs, _ = infer(tmp_path, tflite_models.tiny().save_with_weights_after(path), {"x": x})
    np.testing.assert_allclose(outputs["y"], network.evaluate(x), atol=1e-5)


def test_a_fixed_size_may_be_resized_if_the_graph_allows(tmp_path, path):
    x = np.arange(7, dtype="f4")
    outputs, _ = infer(tmp_path, tflite_models.unary("NEG").save(path), {"x": x}, "--shape", "7")
    np.testing.assert_array_equal(outputs["y"], -x)
    assert "f32[3,4]" in refusal("run", tflite_models.reshape("f4").save(path), "--shape", "3x4")


@pytest.mark.parametrize("count", [0, 90_000])
def test_output_sized_in_the_run(tmp_path, path, count):
    model, x = tflite_models.negated_head(), np.arange(100_000, dtype="f4")
    model.op("SHAPE", model.graph.outputs[:1], model.output("shape", "i4", [1]), options("Shape", outType=2))
    outputs, _ = infer(tmp_path, model.save(path), {"x": x, "count": np.int32([count])})
    np.testing.assert_array_equal(outputs["y"], -x[:count])
    assert outputs["shape"].tolist() == [count]


@pytest.mark.parametrize("save", [Model.save, Model.save_with_weights_after])
def test_output_sized_by_its_last_operator(tmp_path, path, save):
    model = Model()
    found = model.output("found", "i8", [None, 2])
    x = model.input("x", "f4", [50, 40])
    model.op("WHERE", [model.op("GREATER", [x, model.constant(0.5, "f4")], model.tensor("is", "?", [50, 40]))], found)
    doubled = model.op("ADD", [found, found], model.output("doubled", "i8", [None, 2]), options("Add"))
    model.signature("serving_default", {"x": x}, {"found": found, "doubled": doubled})
    values = np.random.default_rng(1).random((50, 40), "f4")
    outputs, record = infer(tmp_path, save(model, path), {"x": values})
    np.testing.assert_array_equal(outputs["found"], np.argwhere(values > 0.5))
    np.testing.assert_array_equal(outputs["doubled"], 2 * outputs["found"])
    assert "output_copied" in notice_codes(record)


def test_outputs_that_are_inputs_repeats_or_constants(tmp_path, path):
    model = tflite_models.unary("NEG")
    model.graph.outputs += [model.graph.inputs[0], model.graph.outputs[0], model.constant([7, 8])]
    outputs, _ = infer(tmp_path, model.save(path), {"x": np.float32([1, 2, 3, 4])})
    negated = [-1, -2, -3, -4]
    assert [value.tolist() for value in outputs.values()] == [negated, [1, 2, 3, 4], negated, [7, 8]]


def test_f16(tmp_path, path):
    x = network.example_input()
    outputs, _ = infer(tmp_path, tflite_models.tiny().save(path), {"x": x}, "--precision", "f16")
    assert 1e-5 < np.abs(outputs["y"] - network.evaluate(x)).max() < 2e-2


def test_settings_that_would_be_ignored(tmp_path, path):
    f16, cache, no_xnnpack = ("--precision", "f16"), ("--cache", tmp_path), ("--option", "xnnpack=off")
    tflite_models.tiny().save(path)
    assert "only XNNPACK" in refusal("run", path, *f16, *no_xnnpack)
    assert "XNNPACK's packed weights" in refusal("run", path, *cache, *no_xnnpack)
    assert "no f32 tensor" in refusal("run", tflite_models.reshape("i4").save(path), *f16)
    assert "takes none" in refusal("run", tflite_models.reshape("f8").save(path), *cache)


def test_cache_is_reused_tied_to_the_model_and_rebuilt_when_cut(tmp_path, path):
    cache, x = tmp_path / 'odd "cache"', network.example_input()

    def check(layers, factor):
        outputs, _ = infer(tmp_path, tflite_models.tiny(layers).save(path), {"x": x}, "--cache", cache)
        np.testing.assert_allclose(outputs["y"], factor * network.evaluate(x), atol=1e-5)

    check(network.LAYERS, 1)
    (file,) = cache.glob("[!.]*")
    built = file.stat()
    check(network.LAYERS, 1)
    assert file.stat().st_mtime_ns == built.st_mtime_ns
    file.write_bytes(file.read_bytes()[: built.st_size // 2])
    check(network.LAYERS, 1)
    assert file.stat().st_size == built.st_size
    check([*network.LAYERS[:-1], [2 * array for array in network.LAYERS[-1]]], 2)
    assert len(list(cache.glob("[!.]*"))) == 2


@pytest.mark.parametrize(("operator", "cause"), [("Sinh", "unresolved custom op"), ("FlexSoftplus", "Flex delegate")])
def test_missing_operator_is_named(path, operator, cause):
    message = refusal("run", tflite_models.unary(operator).save(path), code=3)
    assert operator in message and cause in message


def test_models_that_litert_cannot_load(path):
    model = tflite_models.tiny()
    model.constant([1, 2], scale=[1.0, 2.0], axis=3)
    assert "quantized_dimension 3" in refusal("run", model.save(path))
    model = tflite_models.unary("NEG")
    model.input("x", "f4", [1])
    assert "named 'x'" in refusal("run", model.save(path), "--runtime", "litert")


def test_library_takes_a_path_and_refuses_another_api(tmp_path, path):
    tflite_models.tiny().save(path)
    record = result("run", path, *QUICK, "--library", runtimes()["litert"]["library"])
    assert record["subject"]["runtime"]["version"] == runtimes()["litert"]["version"]

    symbols = subprocess.check_output(["nm", "-Dj", "--defined-only", runtimes()["litert"]["library"]], text=True)
    names = {symbol.split("@")[0] for symbol in symbols.split() if symbol.startswith("LiteRt")}
    for exported, words in ((names - {"LiteRtCreateModelFromFd"}, "older than 2.1.6"), ({"other"}, "cannot drive")):
        source = "".join(f"int {name}(void) {{ return 1; }}\n" for name in exported)
        subprocess.run(["cc", "-shared", "-xc", "-", "-o", tmp_path / "other.so"], input=source, text=True, check=True)
        assert words in refusal("run", path, "--library", tmp_path / "other.so")


def test_a_stablehlo_composite_runs(tmp_path, path):
    """Such operators keep their options in a second union."""
    model = Model()
    model.op("STABLEHLO_COMPOSITE", [model.input("x", "f4", [4])], model.output("y", "f4", [4]))
    composite = model.graph.operators[0]
    composite.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    composite.builtinOptions2 = options("StableHLOComposite", name="test.double", decompositionSubgraphIndex=1)
    composite.builtinOptions2.compositeAttributes = [0, 0, 1, 0, 0, 36, 1]  # an empty FlexBuffers map
    model.new_graph()
    model.op("ADD", [model.input("a", "f4", [4])] * 2, model.output("b", "f4", [4]), options("Add"))
    x = np.arange(4, dtype="f4")
    np.testing.assert_array_equal(infer(tmp_path, model.save(path), {"x": x})[0]["y"], 2 * x)
    composite.builtinOptions2.decompositionSubgraphIndex = 2
    assert "calls subgraph 2" in refusal("run", model.save(path))


def test_external_weights_are_part_of_the_model_and_of_its_cache(tmp_path, path):
    model, weights = Model(), tmp_path / "w.bin"
    operands = [model.input("x", "f4", [1, 16]), model.tensor("w", "f4", [16, 16]), -1]
    model.op("FULLY_CONNECTED", operands, model.output("y", "f4", [1, 16]), options("FullyConnected"))
    model.graph.tensors[operands[1]].externalBuffer = 1
    model.table.externalBufferGroups = [schema.ExternalBufferGroupT(name) for name in ("unused", weights.name)]
    model.table.externalBuffers = [schema.ExternalBufferT(id=1, group=1, length=1024, packing="")]
    assert "w.bin cannot be read" in refusal("run", model.save(path))
    for value in (1, 2):
        np.full((16, 16), value, "f4").tofile(weights)
        outputs, record = infer(tmp_path, path, {"x": np.ones((1, 16), "f4")}, "--cache", tmp_path / "cache")
        np.testing.assert_array_equal(outputs["y"], np.full((1, 16), 16 * value))
        assert [file["path"] for file in record["subject"]["model"]["files"]] == [str(path), str(weights)]
