"""Generated values that steer a model's work, and what a result says of its tensors."""

import numpy as np
import pytest

from compare.judging import model, scaled, subgraph
from models import onnx_models
from models.onnx_models import node
from support import QUICK, cli, notice_codes, result
from work.signatures import decoder, fed, interface


def test_a_speech_model_reads_all_its_phonemes_at_its_usual_speed():
    ends = {"input": ("i8", ["batch", "phonemes"]), "input_lengths": ("i8", ["batch"])}
    speech = interface(ends | {"scales": ("f4", [3]), "speed": ("f4", [1]), "scale_map": ("f4", [16])})
    values = fed(speech, "--dim", "phonemes=50", "--dim", "batch=2")
    assert (values["input_lengths"], values["scales"], values["speed"]) == ([50, 50], [1, 1, 1], [1])
    assert len(set(values["scale_map"])) == 16
    assert fed(speech, "--range", "input_lengths=7:7")["input_lengths"] == [7]


def test_each_length_is_that_of_its_own_sequence():
    ends = {"text": ("i8", [1, None]), "speech": ("f4", [1, None, 80])}
    ends |= {"speech_lens": ("i4", [1]), "text_lens": ("i4", [1]), "max_length": ("i4", [1])}
    np.save("text.npy", np.ones((1, 9), "i8"))
    values = fed(interface(ends), "--input", "text=text.npy", "--shape", "speech=1x300x80")
    assert (values["text_lens"], values["speech_lens"]) == ([9], [300])
    assert values["max_length"][0] in (1, 2)


def test_a_recurrent_layer_makes_every_step():
    weights = {"w": np.ones((1, 2, 3), "f4"), "r": np.ones((1, 2, 2), "f4")}
    nodes = [node("RNN", ["x", "w", "r", "", "n"], ["y"], hidden_size=2)]
    ends = {"x": ("f4", [None, None, 3]), "n": ("i4", [None])}
    values = fed(model("m.onnx", nodes, ends, {"y": ("f4", None)}, weights))
    assert (np.shape(values["x"]), values["n"]) == ((128, 1, 3), [128])


def test_a_number_that_chooses_a_branch_takes_the_graphs_constant():
    def branch(name, operator):
        return subgraph([node(operator, ["x"], [name])], [], [(name, "f4", [4])])

    nodes = [node("Cast", ["mode"], ["wide"], to=7), node("Equal", ["usual", "wide"], ["is_usual"])]
    nodes += [node("If", ["is_usual"], ["y"], then_branch=branch("a", "Abs"), else_branch=branch("b", "Neg"))]
    chooser = model("m.onnx", nodes, {"x": ("f4", [4]), "mode": ("i4", [])}, {"y": ("f4", [4])}, {"usual": 22050})
    assert fed(chooser)["mode"] == 22050
    assert result("run", chooser, *QUICK)["steering"] is None
    assert "range_unsafe" not in notice_codes(result("run", chooser, *QUICK, "--range", "mode=8000:8000"))


@pytest.mark.parametrize(("past", "uses_cache"), [(0, False), (5, True)])
def test_a_decoders_controls_fit_its_cache(past, uses_cache):
    values = fed(decoder(), "--dim", f"past_length={past}", "--dim", "length=3", "--dim", "batch=2")
    assert values["position_ids"] == [[past, past + 1, past + 2]] * 2
    assert values["use_cache_branch"] == [uses_cache]


def test_values_that_a_name_settles():
    ends = {
        "beam_idx": ("i4", [None]),
        "sr": ("i8", []),
        "image": ("f4", [1, 1, None, None]),
        "im_shape": ("f4", [1, 2]),
    }
    values = fed(interface(ends), "--shape", "image=1x1x6x9")
    assert (values["beam_idx"], values["sr"], values["im_shape"]) == ([0], 16000, [[6, 9]])


def test_values_that_decide_the_work_are_named_beside_the_figure(tmp_path):
    finder = onnx_models.non_zero(tmp_path / "m.onnx")
    lines = cli("run", finder, *QUICK, "--markdown", "m.md").stdout.splitlines()
    median = next(i for i, line in enumerate(lines) if line.startswith("  median"))
    assert "'x'" in lines[median + 1]
    assert "  output   y i64[1,6]" in lines
    assert "for these values only" in (tmp_path / "m.md").read_text()
    np.save("x.npy", np.ones(6, "f4"))
    assert result("run", finder, *QUICK, "--input", "x.npy")["steering"] is None
    assert result("run", scaled("plain.onnx", 2, (1, None)), *QUICK)["steering"] is None


def test_one_name_in_two_branches_is_two_values():
    first = subgraph([node("Neg", ["n"], ["shared"]), node("Identity", ["x"], ["a"])], [], [("a", "f4", None)])
    second = subgraph(
        [node("Shape", ["x"], ["shared"]), node("Reshape", ["x", "shared"], ["b"])], [], [("b", "f4", None)]
    )
    nodes = [node("If", ["yes"], ["y"], then_branch=first, else_branch=second)]
    merged = model("m.onnx", nodes, {"x": ("f4", [4]), "n": ("i8", [1])}, {"y": ("f4", None)}, {"yes": True})
    assert result("run", merged, *QUICK)["steering"] is None


@pytest.mark.parametrize("command", [("run",), ("compare", "m.onnx"), ("run", "--markdown", "-")])
def test_a_cache_is_one_line(command):
    text = cli(command[0], decoder(layers=30), *command[1:], *QUICK).stdout.replace("\\", "")
    assert "past_key_values.0.key and 59 like it" in text
    assert "past_key_values.7" not in text
