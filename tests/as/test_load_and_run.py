import json
import os
import re
import shlex
import struct
import subprocess

import numpy as np
import pytest
from PIL import Image

from adapters.megengine.conformance import ONEDNN_WORKS
from linked import match_lines
from models import network, onnx_models
from models.megengine.make import FOLDER, IMAGE, PAIR_CASES, PAIR_TOLERANCE, evaluate_convolution, evaluate_pair
from support import ROOT, require_runtime

TINY, CONVOLUTION, PAIR = FOLDER / "tiny.mge", FOLDER / "convolution.mge", FOLDER / "pair_cases.mge"
ONCE = ("--iter", "1", "--warmup-iter", "0")
PREFIX = r"^\[\d\d \d\d:\d\d:\d\d \w+@[\w.]+:\d+\] "
SUMMARY = "time=<x> ms avg_time=<x> ms standard_deviation=<x> ms min=<x> ms max=<x> ms"


@pytest.fixture
def load_and_run(link):
    require_runtime("megengine")
    return link("load_and_run")


def log_of(call):
    return re.sub(PREFIX, "> ", call.stderr, flags=re.MULTILINE)


def options_of(call):
    return {name: setting["requested"] for name, setting in call.json["subject"]["settings"].items()}


def read_dump(path):
    content = path.read_bytes()
    name_size, type_code, axes = struct.unpack_from("3I", content)
    shape = [size for size in struct.unpack_from(f"{axes}I", content, 12) if size]
    dtype = {0: "f4", 1: "u1", 4: "i4"}[type_code]
    return np.frombuffer(content, dtype, offset=12 + 4 * axes + name_size).reshape(shape)


def outputs_for(load_and_run, folder, model, *flags):
    load_and_run(model, *ONCE, "--bin_out_dump", folder / "out", *flags)
    return [read_dump(path) for path in sorted((folder / "out").iterdir())]


def test_the_lines_are_the_figures_of_the_result(load_and_run):
    call = load_and_run(CONVOLUTION, "--iter=2", "-warmup_iter", "2", "--input", "x:{1,8,40,40}")
    figures = match_lines(
        log_of(call),
        "> megbrain/lite/load_and_run:\nusing MegBrain 1.13.0(0) and MegDNN 9.3.0\n\n"
        "> load model: <x>ms\n\n> run testcase: 0 \n"
        "> === prepare: <x>ms; going to warmup\n> warm up 0  <x>ms\n"
        "> === prepare: 0.000ms; going to warmup\n> warm up 1  <*>ms\n"
        "> iter 0/2: e2e=<x> ms (host=<x> ms)\n> iter 1/2: e2e=<x> ms (host=<x> ms)\n"
        f"> === finished test #0: {SUMMARY}\n> === total time: <x>ms\n\n",
    )
    load, latency = call.json["load"], call.json["latency"]
    loaded, prepared, first, run_0, host_0, run_1, host_1, *summary = figures
    phases = load["phases_ms"]
    assert [loaded, prepared, first] == pytest.approx(
        [load["total_ms"] - phases["library"] - phases["resize"], phases["resize"], load["first_run_ms"]], abs=1e-3
    )
    assert sorted([run_0, run_1]) == pytest.approx([latency["min_ms"], latency["max_ms"]], abs=1e-3)
    assert (host_0 + host_1) / 2 == pytest.approx(latency["median_launch_ms"], abs=1e-3)
    total = 2 * latency["mean_ms"]
    wanted = [total, *(latency[f"{name}_ms"] for name in ("mean", "stddev", "min", "max")), total]
    assert summary == pytest.approx(wanted, abs=1e-3)
    assert call.stdout == ""
    assert call.json["inputs"][0]["shape"] == [1, 8, 40, 40]
    assert call.json["inputs"][0]["source"].startswith("random")
    assert options_of(call)["in_place"] == "off"


def test_one_run_has_no_deviation_and_none_has_no_summary(load_and_run):
    assert "standard_deviation=nan ms" in load_and_run(TINY, *ONCE).stderr
    log = load_and_run(TINY, "--iter", "0").stderr
    assert "warm up 0" in log
    assert "finished test" not in log
    assert "=== total time: 0.000ms" in log


def test_every_case_is_checked_and_timed(load_and_run):
    call = load_and_run(PAIR, "--iter", "3")
    assert re.findall(r"run testcase: (\d) |warm up (\d)", call.stderr) == [("0", ""), ("", "0"), ("1", "")]
    averages = [float(ms) for ms in re.findall(r"finished test #\d: .* avg_time=(\S+)", call.stderr)]
    assert averages == pytest.approx([case["latency"]["mean_ms"] for case in call.json["cases"]], abs=1e-3)
    lines = "AssertEqual: err=0 (name=<*>quotient<*> id=<i>)\nAssertEqual: err=0 (name=<*>difference<*> id=<i>)\n"
    match_lines(call.stdout, lines * (1 + 2 * 3))


@pytest.mark.parametrize("factor", [1.05, 3])
def test_a_wrong_case_fails_by_the_vendors_measure(load_and_run, tmp_path, factor):
    right = evaluate_pair(**PAIR_CASES[1])["difference"]
    wrong = right.copy()
    wrong[0, 1] *= 1 + factor * PAIR_TOLERANCE
    model = tmp_path / "wrong.mge"
    model.write_bytes(PAIR.read_bytes().replace(right.tobytes(), wrong.tobytes()))
    call = load_and_run(model, code=134)
    assert float(re.findall(r"err=(\S+)", call.stdout)[-1]) == pytest.approx(factor * PAIR_TOLERANCE, rel=1e-3)
    assert "Unequal value of difference at index 1" in call.stderr
    assert "avg_time" not in call.stderr
    assert "latency" not in call.json
    anyway = load_and_run(model, "--disable-assert-throw").stderr
    assert "Unequal value" in anyway
    assert anyway.count("avg_time") == len(PAIR_CASES)


def test_copies_run_at_once_and_each_prints_its_own(load_and_run):
    call = load_and_run(CONVOLUTION, "--thread", "3", "--iter", "4", "--cpu-default")
    averages = [float(ms) for ms in re.findall(r"avg_time=(\S+)", call.stderr)]
    assert averages == pytest.approx([each["latency"]["mean_ms"] for each in call.json["instances"]], abs=1e-3)
    assert [call.stderr.count(text) for text in ("using MegBrain", "load model", "iter 3/4", "total time")] == [
        1,
        3,
        3,
        3,
    ]


def test_every_form_of_input(load_and_run, tmp_path):
    z, a = np.float32([[7, 9, 11], [1, 2, 3]]), np.float32([[2, 4, 8], [1, 1, 2]])
    np.save(tmp_path / "z.npy", z)
    records = {
        name: {"shape": [2, 3], "type": "float", "raw": value.ravel().tolist()} for name, value in (("z", z), ("a", a))
    }
    (tmp_path / "both.json").write_text(json.dumps(records))
    for text in (f"z:{tmp_path / 'z.npy'};a:[2.0,4,8],[1,1,2]", tmp_path / "both.json"):
        np.testing.assert_array_equal(outputs_for(load_and_run, tmp_path, PAIR, "--input", text), [z / a, z - a])
    repeated = outputs_for(load_and_run, tmp_path, PAIR, "--input", tmp_path / "both.json", "--batch_size", "3")
    np.testing.assert_array_equal(repeated[1], (z - a)[[0, 1, 0]])


@pytest.mark.parametrize(("name", "channels"), [("cat.ppm", 3), ("cat.pgm", 1)])
def test_a_picture_keeps_its_size_and_any_model_runs(load_and_run, tmp_path, name, channels):
    pixels = np.arange(5 * 6 * channels, dtype=np.uint8).reshape(1, 5, 6, channels)
    Image.fromarray(pixels.squeeze()).save(tmp_path / name)
    sides = [[onnx_models.tensor(side, "u1", [1, "h", "w", channels])] for side in ("data", "y")]
    model = onnx_models.build(tmp_path / "same.onnx", [onnx_models.node("Identity", ["data"], ["y"])], *sides)
    np.testing.assert_array_equal(outputs_for(load_and_run, tmp_path, model, "--input", tmp_path / name), [pixels])
    assert "--fast_run: onnxruntime has no such setting" in load_and_run(model, "--fast-run", code=1).stderr


def test_outputs_are_dumped_for_every_run_of_every_case(load_and_run, tmp_path):
    load_and_run(PAIR, "--iter", "1", "--bin-out-dump", tmp_path / "out")
    assert len(list((tmp_path / "out").iterdir())) == 3 * 2
    for run, case in enumerate([PAIR_CASES[0], *PAIR_CASES]):
        np.testing.assert_array_equal(read_dump(tmp_path / f"out/run{run}-var1"), evaluate_pair(**case)["difference"])


def test_the_runtime_writes_its_own_dumps(load_and_run, tmp_path):
    np.save(tmp_path / "x.npy", IMAGE)
    dumps = {"profile": "profile.json", "io_dump": "io.txt", "bin_io_dump": "io"}
    flags = [f"--{flag}={tmp_path / name}" for flag, name in dumps.items()]
    call = load_and_run(
        CONVOLUTION, f"--input=x:{tmp_path / 'x.npy'}", "--iter=2", "--record_comp_seq", "--io_dump_stdout", *flags
    )
    profile = json.loads((tmp_path / "profile.json").read_text())
    assert set(profile["profiler"]["device"]) <= set(profile["graph_exec"]["operator"])
    assert call.stdout == (tmp_path / "io.txt").read_text()
    assert call.stdout.count("produced: name=x ") == 1 + 2
    expected = evaluate_convolution(IMAGE)
    tensors = map(read_dump, (tmp_path / "io").iterdir())
    assert any(each.shape == expected.shape and np.allclose(each, expected, atol=1e-4) for each in tensors)
    assert options_of(call)["record"] == "1"


def test_the_text_dump_has_the_cases_of_every_shape(load_and_run):
    log = load_and_run(PAIR, *ONCE, "--io-dump-stderr").stderr
    assert re.findall(r"produced: name=z layout=\{(\d)", log) == ["1", "2"]


def test_model_info(load_and_run):
    table = """\
+Runtime Model Info------+---------+
|  type  | name | shape  |  dtype  |
+--------+------+--------+---------+
| INPUT  |  x   | {1,16} | float32 |
+--------+------+--------+---------+
| OUTPUT |  y   | {1,4}  | float32 |
+--------+------+--------+---------+
"""
    assert load_and_run(TINY, "--model-info").stderr.count(table) == 2


def test_the_cache_of_fast_run_is_one_file_that_only_fast_run_extends(load_and_run, tmp_path):
    cache = tmp_path / "fastrun.cache"
    run = (CONVOLUTION, *ONCE, "--fast_run_algo_policy", cache)
    assert "add --fast_run" in load_and_run(*run, code=134).stderr
    load_and_run(*run, "--fast-run")
    first = cache.read_bytes()
    assert b"1,8,12,12;" in first
    alone = load_and_run(*run, "--batch_size=2")
    assert alone.json["subject"]["model"]["files"][1]["path"] == str(cache)
    assert cache.read_bytes() == first
    load_and_run(*run, "--batch_size=2", "--fast-run")
    assert all(shape in cache.read_bytes() for shape in (b"1,8,12,12;", b"2,8,12,12;"))
    cache.write_text("notes")
    assert "is not a fast-run cache" in load_and_run(*run, "--fast-run", code=134).stderr
    assert cache.read_text() == "notes"


def test_a_transformed_model_is_saved_and_runs(load_and_run, tmp_path):
    saved = tmp_path / "saved.mge"
    transform = (CONVOLUTION, "--cpu", "--layout-transform", "cpu", "--layout-transform-dump", saved)
    if ONEDNN_WORKS:
        load_and_run(*transform)
        assert load_and_run(saved).json["outputs"][0]["shape"] == [1, 8, 10, 10]
    else:
        assert "oneDNN" in load_and_run(*transform, code=1).json["error"]["message"]


def test_flags_become_the_runtimes_options(load_and_run):
    cores = sorted(os.sched_getaffinity(0))[:2]
    flags = (
        f"--multithread-default {len(cores)} --multi-thread-core-ids {','.join(map(str, cores))} --lite "
        "--const-shape --workspace_limit 100000 --binary-equal-between-batch "
        "--enable-fuse-preprocess --copy-to-host --noweight_preprocess --share-param-mem --verbose"
    )
    call = load_and_run(CONVOLUTION, *ONCE, *flags.split())
    wanted = {
        "threads": len(cores),
        "in_place": "on",
        "const_shape": "on",
        "workspace_limit": "100000",
        "reproducible": "batches",
        "fuse_preprocess": "on",
        "weight_preprocess": "off",
    }
    assert options_of(call).items() >= wanted.items()
    assert call.json["latency"]["timed"] == "end-to-end"
    assert "[DEBUG]" in call.stderr


def test_a_library_of_operators_is_loaded(load_and_run, tmp_path):
    (tmp_path / "own.c").write_text(
        '#include <stdio.h>\nvoid mgb_c_opr_init(void* api) { fclose(fopen("called", "w")); }\n'
    )
    subprocess.run(["cc", "-shared", "-fPIC", "own.c", "-o", "own.so"], check=True, cwd=tmp_path)
    load_and_run(TINY, *ONCE, "--c-opr-lib", "own.so", cwd=tmp_path)
    assert (tmp_path / "called").exists()


def with_input_named_data(model):
    """Points the references to the name "x" at a new string."""
    graph = bytearray(model.read_bytes()[4:])
    names = [found.start() for found in re.finditer(rb"\x01\0\0\0x\0", graph)]
    graph += bytes(-len(graph) % 4)
    for at in range(0, len(graph), 4):
        (offset,) = struct.unpack_from("I", graph, at)
        if offset and at + offset in names:
            struct.pack_into("I", graph, at, len(graph) - at)
    graph += b"\x04\0\0\0data\0\0\0\0"
    return struct.pack("I", len(graph)) + graph


@pytest.mark.parametrize(
    "script",
    [
        ['{model} --input "data:{data}"'],
        ["{model} --input {data} --iter 10"],
        ["{model} --no-sanity-check --record-comp-seq2"],
        ["{model} --const-shape --record-comp-seq"],
        ["{model} --cpu-default"],
        ["{model} --fast-run --record-comp-seq --iter 1 --warmup-iter 1"],
        [
            "{model} -multithread 2 --fast-run --fast_run_algo_policy fastrun.cache --iter 1 --warmup-iter 1 "
            "--no-sanity-check --weight-preprocess",
            "{model} -multithread 2 --fast_run_algo_policy fastrun.cache --iter 20 --warmup-iter 5 --no-sanity-check "
            "--weight-preprocess",
        ],
    ],
)
def test_public_command_lines_and_the_pattern_that_reads_them(load_and_run, tmp_path, script):
    (tmp_path / "model.mge").write_bytes(with_input_named_data(TINY))
    np.save(tmp_path / "input.npy", network.example_input())
    for line in script:
        call = load_and_run(*shlex.split(line.format(model="model.mge", data="input.npy")), cwd=tmp_path)
    average = re.findall(r"avg_time=.*ms ", call.stderr)[-1].removeprefix("avg_time=").partition("ms")[0]
    assert float(average) == pytest.approx(call.json["latency"]["mean_ms"], abs=1e-3)


@pytest.mark.parametrize(
    ("flags", "code", "reason"),
    [
        ([TINY, "--itre=3"], 1, "no flag --itre"),
        ([TINY, "--thread", "0"], 1, "--thread: expected"),
        ([TINY, "--fast-run", "--full-run"], 1, "--fast_run and --full_run exclude each other"),
        ([TINY, "--multi-thread-core-ids", "0"], 1, "a core for each thread"),
        ([TINY, "--layout-transform", "cuda"], 1, "--layout_transform: expected cpu"),
        ([TINY, "--enable-nchw4"], 1, "nchw4 is made for CUDA"),
        ([TINY, "--fake-first", "--enable-nchw88"], 1, "with fake_first"),
        ([TINY, "--tensorrt"], 1, "TensorRT"),
        ([TINY, "--input", "[1,2]"], 1, "no input 'data'"),
        ([TINY, "--profile", TINY], 1, "would overwrite"),
        ([TINY, "--input", "x:[1,2"], 134, "the values of 'x'"),
        ([ROOT / "LICENSE"], 134, "LICENSE"),
    ],
)
def test_bad_usage_and_bad_files(load_and_run, flags, code, reason):
    call = load_and_run(*flags, code=code)
    assert reason in call.stderr
    assert "error" in call.json


def test_what_the_package_cannot_do_is_refused_by_name(load_and_run):
    assert load_and_run(code=255).stdout.startswith("usage: ")
    for name in load_and_run.flags()[1]:
        assert f"--{name} is not supported: " in load_and_run(TINY, f"--{name}=1", code=1).stderr
    assert load_and_run.undocumented_flags() == []
