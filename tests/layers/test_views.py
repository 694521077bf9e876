"""What the terminal shows of layers, and the other ways to ask for them."""

import csv
import json

import numpy as np
import pytest

import inferometer
from layers.chains import UNTIMED, dense_onnx, spoilt
from support import cli


@pytest.fixture
def models(tmp_path):
    return dense_onnx(tmp_path / "a.onnx"), dense_onnx(tmp_path / "b.onnx", spoilt(1))


def test_the_terminal_shows_the_rows_around_the_fault(tmp_path):
    layers = [(np.eye(4, dtype="f4"), np.ones(4, "f4"))] * 6
    bad = [*layers[:3], (2 * layers[0][0], layers[0][1]), *layers[4:]]
    models = dense_onnx(tmp_path / "a.onnx", layers), dense_onnx(tmp_path / "b.onnx", bad)
    text = cli("compare", *models, "--layers", *UNTIMED).stdout
    rows = [line.split() for line in text.splitlines() if {"MatMul", "Add", "Relu"} & set(line.split()[2:3])]
    assert [row[1] for row in rows] == ["sum2", "relu2", "product3", "sum3", "relu3"]
    assert "FIRST," in rows[2]
    assert "17 layers are paired by name. Unpaired: 0 of the baseline's, and 0 of this subject's." in text


def test_a_stored_result_shows_the_same_layers(tmp_path, models):
    live = cli("compare", *models, "--layers", *UNTIMED, "--json", tmp_path / "r.json").stdout
    stored = cli("report", tmp_path / "r.json").stdout
    row = next(line for line in live.splitlines() if "FIRST" in line)
    assert "product1" in row and row in stored


def test_the_csv_names_the_layers(models):
    rows = csv.DictReader(cli("compare", *models, "--layers", *UNTIMED, "--csv", "-").stdout.splitlines())
    assert [(row["first_divergent"], row["largest_jump"]) for row in rows] == [("", ""), ("product1", "product1")]


def test_python_can_ask_for_layers(models):
    assert inferometer.compare(*models, layers=True, runs=1).entries[1].first_divergent == "product1"


def test_a_suite_can_ask_for_layers(tmp_path, models):
    job = 'name = "pair"\ncommand = "compare"\nmodels = ["a.onnx", "b.onnx"]\nlayers = true\nruns = 1'
    (tmp_path / "suite.toml").write_text(f"[[job]]\n{job}\n")
    cli("suite", "suite.toml", "--out", "out", cwd=tmp_path)
    records = [json.loads(path.read_text()) for path in (tmp_path / "out").rglob("*pair*.json")]
    assert [record["entries"][1]["first_divergent"] for record in records] == ["product1"]
