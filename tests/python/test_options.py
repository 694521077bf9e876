"""Keyword arguments: that they are the program's options, and that Python's values mean what they say."""

import json
import re
from datetime import timedelta

import numpy as np
import pytest

import inferometer
from models import onnx_models
from support import cli

QUICK = {"runs": 2, "warmup": 0}


def test_the_functions_and_their_keywords_are_the_programs_commands_and_options():
    commands = set(re.findall(r"^  (\w+) ", cli("--help").stdout.split("Examples:")[0], re.MULTILINE)) - {"as"}
    assert {name for name in inferometer.__all__ if name.islower()} - {"options", "results"} == commands
    for command in commands:
        options = re.findall(r"^  --([a-z-]+)", cli("help", command).stdout, re.MULTILINE)
        keywords = getattr(inferometer.options, f"{command.title()}Options").__annotations__
        assert {keyword.removesuffix("_").replace("_", "-") for keyword in keywords} == set(options), command


def test_outputs_to_ignore_may_be_a_list(model):
    assert inferometer.compare(model, model, ignore_output=["y"], **QUICK).entries[1].agreement.ignored == ["y"]


def test_values_of_python_types(model, tmp_path):
    result = inferometer.run(
        model,
        threads=2,
        option={"spinning": False, "optimization": "basic"},
        shape={"x": (3, 16)},
        range=(5, 6.5),
        timed="end-to-end",
        timeout=timedelta(minutes=1),
        samples=tmp_path / "runs.csv",
        save_inputs=True,
        save_outputs=False,
        device=None,
        **QUICK,
    )
    settings = {name: setting.requested for name, setting in result.subject.settings.items()}
    assert (settings["threads"], settings["spinning"], settings["optimization"]) == (2, "off", "basic")
    x = result.saved_inputs[0]["x"]
    assert x.shape == (3, 16) and 5 <= x.min() < x.max() <= 6.5
    assert result.latency.timed == "end-to-end"
    assert (tmp_path / "runs.csv").read_text().count(",timed,") == 2


def test_a_mean_for_each_channel(tmp_path):
    ends = [onnx_models.tensor(name, "f4", [1, 3, 4, 5]) for name in "xy"]
    model = onnx_models.build(tmp_path / "m.onnx", [onnx_models.node("Identity", ["x"], ["y"])], ends[:1], ends[1:])
    ones = np.ones((1, 3, 4, 5))
    result = inferometer.run(model, input=ones, input_mean=[1, -1, 3], input_std=2, save_outputs=True, **QUICK)
    assert result.saved_outputs[0]["y"][0, :, 0, 0].tolist() == [0, 1, -1]


def test_vary_and_margin(model):
    result = inferometer.compare(model, vary={"batch": [1, 2], "spinning": [True, False]}, margin="5%", **QUICK)
    subjects = [(entry.inputs[0].shape[0], entry.subject.settings["spinning"].requested) for entry in result.entries]
    assert subjects == [(1, "on"), (1, "off"), (2, "on"), (2, "off")]
    assert result.margin == 0.05


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"time": 5}, "a time with its unit"),
        ({"time": 0.5}, "a time with its unit"),
        ({"pause": timedelta(seconds=-1)}, "a time with its unit"),
        ({"margin": 0.02}, "such as 2%"),
        ({"margin": 2}, "such as 2%"),
        ({"gate": "no"}, "gate: expected True or False"),
        ({"threads": True}, "threads: expected one value"),
        ({"threads": [1, 2]}, "threads: expected one value"),
        ({"vary": {"cpus": ["0,1", "2"]}}, "cannot hold a comma"),
        ({"json": "-"}, "json: expected the path of a file"),
        ({"input": [np.ones(16)]}, "found a list of ndarray"),
        ({"cases": []}, r"found \[\]"),
        ({"input": {"x": None}}, "input: expected an array of numbers or strings"),
    ],
)
def test_what_is_ambiguous_is_refused(model, options, words):
    with pytest.raises(inferometer.UsageError, match=words):
        inferometer.compare(model, model, **options)


def test_a_keyword_of_no_option_is_a_type_error(model):
    with pytest.raises(TypeError, match=r"'thread'\. Did you mean 'threads'"):
        inferometer.run(model, thread=2)
    with pytest.raises(TypeError, match="'runs'"):
        inferometer.inspect(model, runs=None)
    with pytest.raises(TypeError, match="found list"):
        inferometer.compare([model, model])


def test_a_path_is_never_an_option(model, monkeypatch):
    monkeypatch.chdir(model.parent)
    assert inferometer.inspect(model.rename("--help $(it's).onnx")).format == "onnx"


def test_json_names_a_file_for_the_result(model, tmp_path):
    path = tmp_path / "result.json"
    for _ in range(2):
        assert inferometer.inspect(model, json=path).json == json.loads(path.read_text())
    with pytest.raises(inferometer.UsageError, match="both name"):
        inferometer.inspect(model, json=path, markdown=path)  # the earlier result is not taken for this one's
    with pytest.raises(inferometer.UsageError, match="model"):
        inferometer.inspect(model, json=model)
