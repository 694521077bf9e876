import re
import shlex
import struct

import numpy as np
import pytest
from google.protobuf import empty_pb2, unknown_fields

from adapters.litert.conformance import interleaved, mixed_model
from adapters.litert.vulkan import vulkan_environment
from adapters.tflite.conformance import build_delegate, doubled
from linked import match_lines
from models import network, onnx_models, tflite_models
from support import notice_codes, require_runtime

EXACT = ("--min_secs=0", "--warmup_min_secs=0")
QUICK = ("--num_runs=2", *EXACT)
PLAN = (
    "INFO: Running benchmark for at least {} iterations and at least {} seconds but terminate if exceeding 150 seconds."
)
COUNTS = "INFO: count=<i> first=<i> curr=<i> min=<i> max=<i> avg=<x> std=<i> p5=<i> median=<i> p95=<i>"


@pytest.fixture
def tool(link, tmp_path, monkeypatch):
    require_runtime("litert")
    monkeypatch.chdir(tmp_path)
    tflite_models.tiny().save(tmp_path / "tiny.tflite")
    return link("benchmark_model")


def fields(data):
    """A Protocol Buffers message, by Google's parser: each field's values by its number."""
    found = {}
    for field in unknown_fields.UnknownFieldSet(empty_pb2.Empty.FromString(data)):
        value = struct.unpack("<f", struct.pack("<I", field.data))[0] if field.wire_type == 5 else field.data
        found.setdefault(field.field_number, []).append(value)
    return found


def setting(call, name):
    return call.json["subject"]["settings"][name]


def test_every_line_with_the_figures_of_the_json(tool, tmp_path):
    flags = ("--num_runs=21", "--warmup_runs=3", *EXACT, "--num_threads=2", "--report_peak_memory_footprint=true")
    call = tool("--graph=tiny.tflite", *flags, "--unheard=1", "--result_file_path=result.pb")
    lines = f"""INFO: STARTING!
WARN: Unconsumed cmdline flags: --unheard=1
INFO: Log parameter values verbosely: [0]
INFO: Min num runs: [21]
INFO: Min runs duration (seconds): [0]
INFO: Num threads: [2]
INFO: Min warmup runs: [3]
INFO: Min warmup runs duration (seconds): [0]
INFO: Report the peak memory footprint: [1]
INFO: Graph: [tiny.tflite]
INFO: File path to save the benchmark result in binary proto format: [result.pb]
INFO: Loaded model tiny.tflite
INFO: The input model file size (MB): <x>
INFO: Initialized session in <x>ms.
{PLAN.format(3, 0)}
{COUNTS}

{PLAN.format(21, 0)}
{COUNTS}

INFO: Inference timings in us: Init: <i>, First inference: <i>, Warmup (avg): <x>, Inference (avg): <x>
INFO: Note: <*>
INFO: Memory footprint delta from the start of the tool (MB): init=<x> overall=<x>
INFO: Overall peak memory footprint (MB) via periodic monitoring: <x>
INFO: Saving benchmark result to: result.pb
INFO: Saved benchmark result to: result.pb"""
    numbers = match_lines(call.stdout, lines)
    assert call.stderr == ""
    (size, init_ms), warmup, timed, timings, memory = np.split(numbers, [2, 12, 22, 26])
    latency, load, peak = call.json["latency"], call.json["load"], call.json["memory"]["peak_bytes"] / 2**20
    init = load["total_ms"] - load["phases_ms"]["library"]
    exact = [(tmp_path / "tiny.tflite").stat().st_size / 1e6, init, latency["mean_ms"] * 1000, peak, peak]
    assert [size, init_ms, timed[5], *memory[1:]] == pytest.approx(exact, rel=1e-5)
    assert (warmup[0], timed[0]) == (call.json["warmup_runs"], latency["runs"]) == (3, 21)
    whole = [*(latency[f"{name}_ms"] for name in ("min", "max", "stddev", "median")), init, load["first_run_ms"]]
    assert [*timed[[3, 4, 6, 8]], *timings[:2]] == pytest.approx([ms * 1000 - 0.5 for ms in whole], abs=0.501)
    assert list(timings[2:]) == [warmup[5], timed[5]]
    assert 0 < memory[0] <= memory[1]
    assert setting(call, "threads")["requested"] == 2

    saved = {number: fields(values[0]) for number, values in fields((tmp_path / "result.pb").read_bytes()).items()}
    names = ("mean", "min", "max", "stddev", "median")
    assert [saved[2][i + 1][0] for i in range(5)] == pytest.approx([latency[f"{name}_ms"] for name in names], rel=1e-5)
    assert (saved[3][2], saved[4][2], saved[4][3]) == ([int(peak * 1024)], [21], [3])


def test_time_limits_delay_and_frequency(tool):
    def timed(*flags):
        record = tool("--graph=tiny.tflite", "--warmup_runs=0", "--warmup_min_secs=0", *flags).json
        assert record["warmup_runs"] == 0
        return record["latency"]["runs"], record["span_ms"]

    assert timed("--num_runs=-1", "--min_secs=0.2")[1] >= 200
    assert timed("--num_runs=1000", "--max_secs=0.1", "--run_delay=0.02")[0] <= 6
    runs, span = timed("--num_runs=5", "--min_secs=0", "--run_frequency=20", "--run_delay=1000")
    assert runs == 5
    assert span >= 200


def test_dry_run_runs_nothing(tool, tmp_path):
    model = tflite_models.Model()
    beyond = [model.input("x", "f4", [2]), model.constant([5])]
    model.op("GATHER", beyond, model.output("y", "f4", [1]), tflite_models.options("Gather"))
    model.save(tmp_path / "failing.tflite")
    assert tool("--graph=failing.tflite", code=1).json["error"]["kind"] == "runtime"
    call = tool("--graph=failing.tflite", "--dry_run=true")
    assert call.stdout.count(f"{PLAN.format(0, -1)}\nINFO: count=0\n\n") == 2
    assert call.json["inputs"][0]["name"] == "x"


def test_shapes_files_and_outputs(tool, tmp_path):
    x = network.example_input(3)
    x.tofile("a:b.txt")
    layer = "serving_default_x:0"
    flags = (
        f"--input_layer={layer}",
        "--input_layer_shape=3,16",
        "--input_layer_value_files=serving_default_x::0:a::b.txt",
    )
    call = tool("--graph=tiny.tflite", *QUICK, *flags, "--output_filepath=y", "--output_proto_filepath=y.pb")
    assert "WARN" not in call.stdout
    np.testing.assert_allclose(np.fromfile("y", "f4"), network.evaluate(x).ravel(), atol=1e-5)
    entry = fields(fields(fields((tmp_path / "y.pb").read_bytes())[1][0])[1][0])
    assert (entry[1], fields(fields(entry[2][0])[2][0])[1]) == ([b"y"], [(tmp_path / "y").read_bytes()])


@pytest.mark.parametrize(
    ("dtype", "given", "ends"),
    [
        ("f4", "", (-0.5, 0.5)),
        ("i4", "", (0, 99)),
        ("u1", "", (0, 254)),
        ("i1", "", (-127, 127)),
        ("i8", "in,-3,4", (-3, 4)),
    ],
)
def test_generated_values(tool, tmp_path, dtype, given, ends):
    x, y = (onnx_models.tensor(name, dtype, ["size"]) for name in "xy")
    onnx_models.build(tmp_path / "echo.onnx", [onnx_models.node("Identity", ["x"], ["y"])], [x], [y])
    flags = ("--input_layer=in", "--input_layer_shape=10000", f"--input_layer_value_range={given}")
    call = tool("--graph=echo.onnx", *QUICK, *flags, "--output_filepath=y")
    assert "WARN: Tensor # 0 is named x but flags call it in\n" in call.stdout
    values = np.fromfile("y", dtype)
    assert (values.min(), values.max()) == pytest.approx(ends, abs=0.01)


def test_strings(tool, tmp_path):
    x, y = (onnx_models.tensor(name, "O", [2]) for name in "xy")
    onnx_models.build(tmp_path / "echo.onnx", [onnx_models.node("Identity", ["x"], ["y"])], [x], [y])
    (tmp_path / "words").write_bytes(b"one\nline\0two\0")
    flags = ("--input_layer=x", "--input_layer_shape=2", "--input_layer_value_files=x:words")
    tool("--graph=echo.onnx", *QUICK, *flags, "--output_filepath=y")
    assert (tmp_path / "y").read_bytes() == struct.pack("<4i", 2, 16, 24, 27) + b"one\nlinetwo"


def test_signatures(tool, tmp_path):
    tflite_models.two_entries().save(tmp_path / "two.tflite")
    listed = tool("--graph=two.tflite", "--list_signatures=true").stdout
    assert sorted(re.findall("-> Signature Key: (.*)", listed)) == ["difference", "serving_default"]
    flags = ("--input_layer=b,a", "--input_layer_shape=3:3", "--input_layer_value_range=a,5,5:b,2,2")
    tool("--graph=two.tflite", *QUICK, "--signature_to_run_for=difference", *flags, "--output_filepath=y")
    assert list(np.fromfile("y", "f4")) == [3, 3, 3]
    assert "difference" in tool("--graph=two.tflite", "--signature_to_run_for=other", code=1).stderr


def test_xnnpack(tool, tmp_path):
    for flags, expected in (((), "on"), (("--use_xnnpack=false",), "off"), (("--use_xnnpack=1",), "on")):
        assert setting(tool("--graph=tiny.tflite", *QUICK, *flags), "xnnpack")["effective"] == expected
    for hit in (False, True):
        call = tool("--graph=tiny.tflite", *QUICK, "--xnnpack_weight_cache_file_path=weights")
        assert call.json["subject"]["cache"]["hit"] is hit
        assert (tmp_path / "weights").is_file()
    call = tool("--graph=tiny.tflite", *QUICK, "--require_full_delegation=true", "--disable_delegate_clustering=true")
    assert setting(call, "delegate_clustering")["requested"] == "off"
    assert "2 of 3" in tool(f"--graph={interleaved(tmp_path)}", "--require_full_delegation=true", code=1).stderr
    call = tool("--graph=tiny.tflite", *QUICK, "--xnnpack_force_fp16=true", code=None)  # not every processor can
    assert "f16" in call.stderr if call.code else setting(call, "precision")["requested"] == "f16"


@pytest.mark.parametrize(
    ("flags", "precision"),
    [
        (("--num_threads=4", "--use_gpu=1"), "f16"),
        (("--use_gpu=true", "--gpu_precision_loss_allowed=false", "--require_full_delegation=true"), "f32"),
    ],
)
def test_gpu(tool, flags, precision):
    call = tool("--graph=tiny.tflite", *QUICK, *flags, env=vulkan_environment())
    assert call.json["subject"]["device"].startswith("gpu")
    assert setting(call, "precision")["requested"] == precision
    assert "emulated_gpu" in notice_codes(call.json)


def test_full_delegation_refuses_what_the_gpu_shares_with_the_cpu(tool, tmp_path):
    flags, env = (f"--graph={mixed_model(tmp_path)}", *QUICK, "--use_gpu=true"), vulkan_environment()
    assert "cpu_fallback" in notice_codes(tool(*flags, env=env).json)
    assert "lacks some of its operators" in tool(*flags, "--require_full_delegation=true", env=env, code=1).stderr


def test_operator_profile_is_a_pass_of_its_own(tool, tmp_path):
    tflite_models.convolutions(32, 8, 2).save(tmp_path / "conv.tflite")
    flags = ("--graph=conv.tflite", "--num_runs=4", *EXACT, "--use_xnnpack=false", "--enable_op_profiling=true")
    call = tool(*flags)
    figures, loading, running = re.split(r"INFO: (?:Operator-wise )?Profiling Info for .*:\n", call.stdout)
    assert float(re.search(r"Inference \(avg\): (.*)", figures)[1]) == pytest.approx(
        call.json["latency"]["mean_ms"] * 1000, rel=1e-5
    )
    for part in (loading, running):
        assert re.findall("={30} (.*) ={30}", part) == ["Run Order", "Top by Computation Time", "Summary by node type"]
    header, *rows = (
        [cell.strip() for cell in line.split("\t")[1:]] for line in running.split("\n\n")[0].splitlines()[1:]
    )
    assert header == ["[node type]", "[first]", "[avg ms]", "[%]", "[cdf%]", "[mem KB]", "[times called]", "[Name]"]
    expected = [
        ("CONV_2D", f"{op['mean_ms']:.3f}", f"{op['share']:.3%}", op["name"]) for op in call.profile["operators"]
    ]
    assert [(row[0], row[2], row[3], row[7]) for row in rows] == expected
    assert len(rows) == 2
    assert "Timings (microseconds): count=4 " in running

    assert "Run Order" not in tool(*flags, "--profiling_output_csv_file=ops.csv").stdout
    assert re.search(r"^CONV_2D, 2, [\d.]+, 100%, 100%, 0, 2$", (tmp_path / "ops.csv").read_text(), re.MULTILINE)
    tool(*flags, "--op_profiling_output_mode=proto", "--op_profiling_output_file=ops.pb")
    ops = [fields(op) for op in fields(fields(fields((tmp_path / "ops.pb").read_bytes())[3][0])[1][0])[3]]
    assert [(op[1], fields(op[2][0])[9]) for op in ops] == [([b"CONV_2D"], [4])] * 2


def test_failures(tool, tmp_path):
    (tmp_path / "cut.tflite").write_bytes((tmp_path / "tiny.tflite").read_bytes()[:-200])
    (tmp_path / "short").write_bytes(bytes(60))
    good, layer = "--graph=tiny.tflite", ("--input_layer=x", "--input_layer_shape=1,16")
    for flags, words in (
        ((), "with --graph"),
        (("--graph=cut.tflite",), "Failed to load model cut.tflite"),
        ((good, "--num_runs=many"), "--num_runs"),
        ((good, "--use_gpu=maybe"), "--use_gpu"),
        ((good, "--input_layer=x", "--input_layer_shape=-1,16"), "found '-1'"),
        ((good, "--input_layer=x,y"), "found 2 names"),
        ((good, *layer, "--input_layer_value_range=z,0,1"), "'z'"),
        ((good, *layer, "--input_layer_value_files=x:short"), "short"),
        ((good, "--output_filepath=tiny.tflite"), "would overwrite"),
    ):
        call = tool(*flags, code=1)
        match_lines(call.stderr, f"ERROR: <*>{words}<*>\nERROR: Benchmarking failed.")
    assert "--graph" in tool("--help=true", code=1).stdout


def test_refused_flags_are_named_unless_they_ask_for_nothing(tool):
    refused = tool.flags()[1]
    assert "use_nnapi" in refused
    for name in refused:
        assert f"ERROR: --{name} is not supported: LiteRT" in tool("--graph=tiny.tflite", f"--{name}=1", code=1).stderr
    tool("--graph=tiny.tflite", *QUICK, "--use_nnapi=false", "--max_delegated_partitions=0", "--gpu_backend=")


@pytest.mark.parametrize(
    "line",
    [
        "--num_threads=4 --warmup_runs=1 --num_runs=50",
        "--num_threads=4",
        "--enable_op_profiling=true",
        '--input_layer="input" --input_layer_shape="1,224,224,3" --num_threads=-1',
        "--warmup_runs=1 --num_runs=50 --input_layer=input --input_layer_shape=1,244,244,3 --num_threads=4",
    ],
)
def test_published_command_lines_and_patterns(tool, tmp_path, line):
    tflite_models.convolutions(224, 3, 1).save(tmp_path / "conv.tflite")
    call = tool("--graph=conv.tflite", *shlex.split(line), "--min_secs=0", "--warmup_min_secs=0")
    timings = r"Init:\s*([\d.]+),\s*First inference:\s*([\d.]+),\s*"
    timings += r"Warmup \(avg\):\s*([\d.]+),\s*Inference \(avg\):\s*([\d.]+)"
    average = re.search(r"Inference timings in us:\s*" + timings, call.stdout)[4]
    assert float(average) == pytest.approx(call.json["latency"]["mean_ms"] * 1000, rel=1e-5)
    assert re.search(r"Inference \(avg\): (\d+)", call.stdout)[1] == average.partition(".")[0]
    assert len(re.findall(r"\bmedian=([\d.]+)", call.stdout)) == 2
    assert call.json["latency"]["runs"] >= 50


def test_by_default_it_warms_up_for_half_a_second_and_measures_for_one(tool):
    assert tool("--graph=tiny.tflite", "--run_delay=0.01").json["span_ms"] >= 1500


def test_a_fused_lstm_runs_from_its_first_state_but_has_no_profile(tool, tmp_path):
    require_runtime("tflite")
    tflite_models.fused_lstm().save(tmp_path / "lstm.tflite")
    x = np.array([[[1, -2, 3]]], "f4")
    x.tofile("x")
    data = ("--input_layer=x", "--input_layer_shape=1,1,3", "--input_layer_value_files=x:x", "--output_filepath=y")
    assert tool("--graph=lstm.tflite", *QUICK, *data).json["subject"]["runtime"]["name"] == "tflite"
    np.testing.assert_allclose(np.fromfile("y", "f4"), tflite_models.lstm_reference(x).ravel(), atol=1e-5)
    call = tool("--graph=lstm.tflite", "--enable_op_profiling=true", code=1)
    assert "no profiler" in call.stderr
    assert "count=" not in call.stdout


def test_an_external_delegate_gets_its_options_and_may_take_a_part(tool, tmp_path):
    require_runtime("tflite")
    library = build_delegate(tmp_path)
    flags = (f"--graph={doubled(tmp_path, 'NEG')}", *QUICK, f"--external_delegate_path={library.name}")
    np.ones(4, "f4").tofile("x")
    data = ("--input_layer=x", "--input_layer_shape=1,4", "--input_layer_value_files=x:x", "--output_filepath=y")
    call = tool(*flags, *data, "--external_delegate_options=Bias:5;Most:16")
    assert np.fromfile("y", "f4").tolist() == [-7] * 4
    assert setting(call, "delegate")["effective"] == "1 of 2 operators"
    assert "takes 1 of the model's 2 operators" in "".join(call.notes)
    assert "cpu_fallback" in notice_codes(tool(*flags, "--dry_run=true").json)
    for flag, words in (
        ("--require_full_delegation=true", "takes 1 of"),
        ("--use_gpu=true", "found both"),
        (f"--output_filepath={library}", "is read as the runtime"),
    ):
        assert words in tool(*flags, flag, code=1).stderr
