"""Which layer `compare --layers` names, and with what figures."""

import numpy as np
import pytest

from layers.chains import UNTIMED, compare_layers, cosine, dense_onnx, dense_values, spoilt, unary_chain
from models import network, onnx_models
from models.onnx_models import build, node, tensor
from support import refusal, require_runtime, result


@pytest.fixture
def sound(tmp_path):
    return dense_onnx(tmp_path / "sound.onnx")


@pytest.mark.parametrize("index", range(3))
@pytest.mark.parametrize("runtime", ["onnxruntime", "openvino"])
def test_the_spoilt_layer_is_named(tmp_path, sound, runtime, index):
    require_runtime(runtime)
    entry = compare_layers(sound, f"{dense_onnx(tmp_path / 'bad.onnx', spoilt(index))}@runtime={runtime}")
    assert entry["first_divergent"] == entry["largest_jump"] == f"product{index}"
    assert f"The first layer to diverge is MatMul 'product{index}'" in entry["conclusion"]


def test_a_sound_model_on_another_runtime_has_no_such_layer(sound):
    require_runtime("openvino")
    entry = compare_layers(sound, f"{sound}@runtime=openvino")
    assert entry["first_divergent"] is entry["largest_jump"] is None
    assert "No paired layer diverges" in entry["conclusion"]


def test_each_figure_is_that_of_the_worst_case(tmp_path, sound):
    cases = network.example_input(5)
    np.save(tmp_path / "x.npy", cases)
    weights = spoilt(1)
    weights[0][0][3, 5] += 0.5
    entry = compare_layers(sound, dense_onnx(tmp_path / "bad.onnx", weights), "--cases", tmp_path / "x.npy")
    theirs, ours = dense_values(cases), dense_values(cases, weights)
    assert list(entry["named"]) == list(theirs)
    for name, layer in entry["named"].items():
        errors = ours[name] - theirs[name]
        relative = np.linalg.norm(errors, axis=1) / np.linalg.norm(theirs[name], axis=1)
        assert layer["cosine"] == pytest.approx(min(map(cosine, ours[name], theirs[name])), abs=1e-6)
        assert layer["max_abs_error"] == pytest.approx(np.abs(errors).max(), abs=1e-6)
        assert layer["relative_error"] == pytest.approx(relative.max(), abs=1e-6)


def test_a_fault_that_only_the_last_case_shows_is_found(tmp_path):
    def clipped(name, limit):
        return unary_chain(tmp_path / name, [("Neg", "a", None), ("Min", "b", limit), ("Neg", "y", None)])

    cases = np.ones((6, 8), "f4")
    cases[-1, 0] = -9
    np.save(tmp_path / "x.npy", cases)
    entry = compare_layers(clipped("a.onnx", 100), clipped("b.onnx", 6), "--cases", tmp_path / "x.npy")
    assert entry["first_divergent"] == "b"
    assert entry["named"]["b"]["max_abs_error"] == 3


def test_the_largest_jump_may_come_after_the_first_divergence(tmp_path, sound):
    weights = [spoilt(0, 0.002)[0], *spoilt(2, 0.5)[1:]]
    bad = dense_onnx(tmp_path / "bad.onnx", weights)
    entry = compare_layers(sound, bad)
    assert (entry["first_divergent"], entry["largest_jump"]) == ("product0", "product2")
    assert "the error jumps most at MatMul 'product2'" in entry["conclusion"]
    assert compare_layers(sound, bad, "--rtol", 0.05)["first_divergent"] == "product2"


def test_the_layer_that_first_gives_nan_is_named(tmp_path):
    def rooted(name, shift):
        steps = [("Abs", "size", None), ("Add", "shifted", 1), ("Pow", "root", shift), ("Sin", "y", None)]
        return unary_chain(tmp_path / name, steps)

    entry = compare_layers(rooted("a.onnx", 0.5), rooted("b.onnx", np.nan))
    assert entry["first_divergent"] == entry["largest_jump"] == "root"
    assert entry["named"]["root"]["cosine"] is None


def test_a_fault_that_exposure_hides_is_traced_to_its_fused_group(tmp_path):
    # ONNX Runtime folds the factor into the kernel's weights, which then underflow.
    steps = [("Tanh", "bent", None), ("Mul", "huge", 1e25), ("Conv", "conv", [[[[1e-25]]]]), ("Mul", "tiny", 1e-25)]
    steps += [("Neg", "negated", None), ("Div", "y", 1e-25)]
    model = unary_chain(tmp_path / "fused.onnx", steps, (1, 1, 2, 4))
    entry = compare_layers(f"{model}@optimization=off", model, "--atol", 0)
    assert entry["agreement"]["verdict"] == "differ"
    assert entry["first_divergent"] == "tiny"
    assert entry["layer_summary"]["fused"] == ["conv", "tiny"]
    assert "Mul 'tiny', but only while the runtime fuses it with Conv 'conv'" in entry["conclusion"]


def test_layers_that_need_several_batches_are_all_compared(tmp_path):
    def long(name, at):
        steps = [("Add", f"sum{i}", 2 if i == at else 1) for i in range(30)]
        return unary_chain(tmp_path / name, steps, (1, 500_000))

    np.save(tmp_path / "x.npy", np.zeros((1, 500_000), "f4"))
    entry = compare_layers(long("a.onnx", None), long("b.onnx", 25), "--input", tmp_path / "x.npy")
    assert [layer["max_abs_error"] for layer in entry["layers"]] == [0] * 25 + [1] * 5
    assert entry["first_divergent"] == "sum25"


def test_each_of_several_subjects_gets_its_own_layers(tmp_path, sound):
    subjects = [dense_onnx(tmp_path / f"bad{i}.onnx", spoilt(i)) for i in (2, 0)]
    record = result("compare", sound, *subjects, "--layers", *UNTIMED)
    assert [entry["first_divergent"] for entry in record["entries"]] == [None, "product2", "product0"]
    assert "The first layer of bad0.onnx to diverge is MatMul 'product0'" in record["conclusion"]


def test_a_stream_passes_its_state_on_while_layers_are_read(tmp_path):
    def step(name, decay):
        nodes = [node("Neg", ["x"], ["negated"]), node("Mul", ["state", "decay"], ["kept"])]
        nodes += [node("Add", ["negated", "kept"], ["next"]), node("Neg", ["next"], ["y"])]
        inputs, outputs = ([tensor(each, "f4", [1]) for each in names] for names in (("x", "state"), ("y", "next")))
        return build(tmp_path / name, nodes, inputs, outputs, {"decay": np.float32([decay])})

    np.save(tmp_path / "x.npy", np.ones((3, 1), "f4"))
    stream = ("--cases", f"x={tmp_path / 'x.npy'}", "--carry", "next=state")
    entry = compare_layers(step("a.onnx", 1), step("b.onnx", 0.5), *stream)
    assert entry["first_divergent"] == "kept"
    assert entry["named"]["kept"]["max_abs_error"] == 2 - 0.75


def test_sizes_of_one_model_have_no_layers_to_compare(tmp_path):
    model = onnx_models.tiny(tmp_path / "tiny.onnx")
    assert "needs two subjects with inputs of one size" in refusal("compare", model, "--vary", "batch=1,2", "--layers")
