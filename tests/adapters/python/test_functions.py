"""FILE.py:NAME as a subject."""

import os
import subprocess

import numpy as np
import pytest
from PIL import Image

from models import network, onnx_models, tflite_models
from models.onnx_models import build, node, tensor
from support import QUICK, cli, infer, notice_codes, refusal, result

X = network.example_input()
A, B = np.array([1, 2], "f4"), np.array([10, 30], "f4")
TINY = "def f(pixels): return network.evaluate(pixels)"
BRIEF = ("--time", "10ms")


def described(tensors):
    return [(each["name"], each["dtype"], each["shape"]) for each in tensors]


def verdicts(record):
    return [entry["agreement"]["verdict"] if "agreement" in entry else None for entry in record["entries"][1:]]


def test_a_function_gives_its_values_and_the_result_says_python(app, tmp_path):
    outputs, record = infer(tmp_path, app(TINY), {"pixels": X}, "--timed", "end-to-end")
    np.testing.assert_array_equal(outputs["output"], network.evaluate(X))
    assert record["subject"]["through_python"]
    assert (record["subject"]["runtime"]["name"], record["subject"]["model"]["entry"]) == ("python", "f")
    assert "includes a call through Python" in cli("run", app(TINY), "--shape", "1x16", *QUICK).stdout
    assert not result("run", onnx_models.add_one(tmp_path / "m.onnx"), *QUICK)["subject"]["through_python"]


def test_importing_is_the_load_and_the_trial_is_not_the_first_run(app):
    source = """
        import time
        time.sleep(0.2)
        calls = []
        def f():
            time.sleep(0 if calls else 0.1)
            calls.append(1)
    """
    load = result("run", app(source), *QUICK)["load"]
    assert load["phases_ms"]["import"] >= 200
    assert load["first_run_ms"] >= 100


def test_an_export_agrees_until_a_weight_changes(app, tmp_path):
    model = onnx_models.tiny(tmp_path / "tiny.onnx")
    spoilt = "def g(x): return network.evaluate(x) + np.float32([0, 0, 0.1, 0])"
    record = result("compare", app(f"{TINY}\n{spoilt}"), model, tmp_path / "app.py:g", *BRIEF)
    assert verdicts(record) == ["agree", "differ"]
    assert described(record["entries"][0]["inputs"]) == [("pixels", "float32", [1, 16])]


def difference_model(folder):
    inputs, outputs = ([tensor(name, "f4", [2]) for name in names] for names in (("left", "right"), ("less", "more")))
    nodes = [node("Sub", ["left", "right"], ["less"]), node("Add", ["left", "right"], ["more"])]
    return build(folder / "m.onnx", nodes, inputs, outputs)


@pytest.mark.parametrize(
    ("source", "verdict"),
    [
        ("def f(a, b): return a - b, a + b", "agree"),
        ("def f(right, unused=0, *, left=None): return {'more': left + right, 'less': left - right}", "agree"),
        ("def f(*both): return [both[0] - both[1], both[0] + both[1]]", "agree"),
        ("def f(**both): return both['left'] - both['right'], both['left'] + both['right']", "agree"),
        ("def f(a, b): return a + b, a - b", "differ"),
    ],
)
def test_inputs_and_outputs_go_by_name_or_else_by_position(app, tmp_path, source, verdict):
    assert verdicts(result("compare", difference_model(tmp_path), app(source), *BRIEF)) == [verdict]


@pytest.mark.parametrize(("first", "verdict"), [("a + b", "agree"), ("a - b", "differ")])
def test_keys_that_are_numbers_are_names_and_not_positions(app, tmp_path, first, verdict):
    inputs, outputs = ([tensor(name, "f4", [2]) for name in names] for names in (("a", "b"), ("10", "20")))
    model = build(
        tmp_path / "m.onnx", [node("Sub", ["a", "b"], ["10"]), node("Add", ["a", "b"], ["20"])], inputs, outputs
    )
    function = app(f"def f(a, b): return {{'20': {first}, '10': 2 * a - ({first})}}")
    assert verdicts(result("compare", model, function, *BRIEF)) == [verdict]


def test_a_baseline_that_returns_nothing_passes_no_gate(app, tmp_path):
    subjects = (app("import time\ndef f(x): time.sleep(0.002)\ndef g(x): x *= 2"), f"{tmp_path}/app.py:g")
    text = cli("compare", *subjects, "--shape", "2", "--gate", "--time", "200ms", code=4).stdout
    assert "the baseline returns nothing" in text
    assert "Gate: undecided" in text


def test_parameters_that_the_other_subject_cannot_fill_are_named(app, tmp_path):
    record = result("compare", difference_model(tmp_path), app("def f(a, b, mask): return a"), *BRIEF, code=2)
    assert "parameters (a, b, mask) do not go with the inputs of" in record["entries"][1]["error"]["message"]


def test_a_list_of_numbers_may_be_empty(app, tmp_path):
    function = app("def f(x): return {'sum': x.sum(), 'found': np.flatnonzero(x > 5).tolist()}")
    np.savez(tmp_path / "d.npz", x=[A, B], sum=[3, 40])
    assert result("check", function, "--cases", "d.npz", "--expect", "sum=d.npz", cwd=tmp_path)["passed"]


def test_the_other_subjects_file_says_which_values_are_valid(app, tmp_path):
    function = app("def f(tokens): return np.arange(20, dtype='f4').reshape(5, 4)[tokens[0]]")
    record = result("compare", function, onnx_models.embedding(tmp_path / "m.onnx", rows=5), *BRIEF)
    assert verdicts(record) == ["agree"]
    assert record["entries"][0]["inputs"][0]["dtype"] == "int32"


def test_data_may_be_named_after_the_baselines_parameter(app, tmp_path):
    np.save(tmp_path / "x.npy", X)
    model = tflite_models.tiny().save(tmp_path / "tiny.tflite")
    assert verdicts(result("compare", app(TINY), model, "--input", f"pixels={tmp_path}/x.npy", *BRIEF)) == ["agree"]


def test_the_data_describes_the_inputs(app, tmp_path):
    function = app("def f(picture, ids, scale=2, shift=None): return picture.mean((2, 3)) * scale + shift, ids")
    Image.new("RGB", (5, 4), (10, 20, 30)).save(tmp_path / "photo.png")
    (tmp_path / "ids.json").write_text("[[7, 8]]")
    np.save(tmp_path / "shift.npy", np.ones(3, "f2"))
    files = ("photo.png", "ids=ids.json", "shift=shift.npy")
    inputs = [word for each in (f"picture={files[0]}", *files[1:]) for word in ("--input", each)]
    record = result("run", function, *inputs, "--save-outputs", "y.npz", *QUICK, cwd=tmp_path)
    assert described(record["inputs"]) == [
        ("picture", "float32", [1, 3, 4, 5]),
        ("ids", "int64", [1, 2]),
        ("shift", "float16", [3]),
    ]
    with np.load(tmp_path / "y.npz") as outputs:
        assert {name: each.tolist() for name, each in outputs.items()} == {"0": [[21, 41, 61]], "1": [[7, 8]]}


def test_each_case_is_a_batch_of_one_and_is_scored(app, tmp_path):
    pixels = np.arange(64, dtype="u1").reshape(4, 16) * 4
    np.savez(tmp_path / "d.npz", pixels=pixels, labels=network.evaluate(pixels / 255).argmax(1))
    record = result("check", app(TINY), "--cases", "d.npz", "--labels", "d.npz", "--input-std", 255, cwd=tmp_path)
    assert described(record["inputs"]) == [("pixels", "float32", [1, 16])]
    assert record["top1"]["correct"] == 4


def test_files_of_cases_may_differ_in_shape(app, tmp_path):
    for name, make in (("x", np.arange), ("y", lambda count: np.arange(count).cumsum())):
        (tmp_path / name).mkdir()
        for count in (3, 5):
            np.save(tmp_path / name / f"{count}.npy", make(count))
    record = result("check", app("def f(x): return x.cumsum()"), "--cases", "x", "--expect", "y", cwd=tmp_path)
    assert (record["passed"], record["total_cases"]) == (True, 2)


def test_every_kind_of_output_is_named(app, tmp_path):
    source = """
        from collections import namedtuple
        from dataclasses import dataclass
        @dataclass
        class Found:
            best: object
            nothing: None = None
        def f(x, words):
            pair = namedtuple("Pair", "low high")(x.min(), float(x.max()))
            found = Found((x[::-1].astype(">f4"), [1, 2, 3]))
            return {"range": pair, "found": found, "loud": np.char.upper(list(words))}
    """
    outputs, _ = infer(tmp_path, app(source), {"x": A, "words": np.array(["a", "né"])})
    assert {name: each.tolist() for name, each in outputs.items()} == {
        "range.low": 1,
        "range.high": 2,
        "found.best.0": [2, 1],
        "found.best.1": [1, 2, 3],
        "loud": ["A", "NÉ"],
    }


@pytest.mark.parametrize("timed", ["compute", "end-to-end"])
def test_a_function_may_change_its_input_and_print(app, tmp_path, timed):
    source = """
        print("loading")
        def f(x):
            print("x" * 50_000)
            assert x.tolist() == [1, 2]
            x *= 3
            x.shape = (2, 1)
            return x
    """
    outputs, record = infer(tmp_path, app(source), {"x": A}, "--timed", timed, "--instances", 2)
    assert outputs["output"].tolist() == [[3], [6]]
    assert "hidden_state" not in notice_codes(record)


def test_a_failure_costs_only_its_row_and_shows_the_users_line(app, tmp_path):
    source = f"""
        import os, sys
        {TINY}
        def raises(x):
            return 1 / 0
        def aborts(x):
            os.abort()
        def exits(x):
            sys.exit(3)
        calls = []
        def tires(x):
            calls.append(1)
            assert len(calls) < 4, "tired"
            return f(x)
    """
    others = [tmp_path / f"app.py:{name}" for name in ("raises", "aborts", "exits", "tires", "f")]
    record = result("compare", app(source), *others, "--shape", "1x16", *BRIEF, code=3)
    raised, aborted, exited, tired = (entry["error"] for entry in record["entries"][1:5])
    assert (raised["kind"], aborted["kind"]) == ("runtime", "crash")
    assert 'app.py", line 7, in raises\n    return 1 / 0' in raised["message"]
    assert 'app.py", line 9 in aborts' in aborted["message"]
    assert "SystemExit: 3" in exited["message"]
    assert "tired" in tired["message"]
    assert "<inferometer>" not in raised["message"] + aborted["message"]
    assert verdicts(record)[-1] == "agree"


@pytest.mark.parametrize(
    ("source", "args", "code", "message"),
    [
        ("def g(): pass", (), 2, "has no 'f'. It defines: g"),
        ("class f: pass", (), 2, "found a class"),
        ("f = 3", (), 2, "found int"),
        ("def f(:", (), 3, "SyntaxError"),
        ("import no_such_package", (), 2, "has no module 'no_such_package'. Install it there, or name"),
        ("raise ModuleNotFoundError('add the extra')", (), 3, "add the extra"),
        ("def f(x, y): pass", ("--shape", "x=2"), 2, "--shape y="),
        ("def f(x): pass", ("--shape", "z=2"), 2, "no input 'z'"),
        ("def f(): return range(3)", (), 2, "found range. Return `numpy.asarray`"),
        ("async def f(): pass", (), 2, "found coroutine"),
        ("def f(): pass", ("--entry", "g"), 2, "Give one or the other"),
        ("def f(): pass", ("--precision", "f16"), 2, "cannot switch to f16"),
        ("import time\ndef f(): time.sleep(60)", ("--timeout", "3s"), 3, "took more than"),
        ("names = iter('abcdefgh')\ndef f(): return {next(names): 1}", (), 3, "the same outputs from every run"),
    ],
)
def test_a_mistake_is_named(app, source, args, code, message):
    assert message in refusal("run", app(source), *args, *QUICK, code=code)


def test_a_file_is_not_run_without_a_name_nor_under_the_name_of_data(tmp_path):
    for name in ("app.py", "app.onnx"):
        (tmp_path / name).write_text("open('ran', 'w')\ndef f(): pass\n")
    assert "as in app.py:model" in refusal("run", "app.py", cwd=tmp_path)
    refusal("run", "app.onnx", "--entry", "f", cwd=tmp_path)
    assert not (tmp_path / "ran").exists()


def test_state_that_cannot_be_reset_is_not_passed_off_as_reset(app, tmp_path):
    function = app("total = np.zeros((1, 2))\ndef f(x):\n    total[:] += x\n    return total")
    np.savez(tmp_path / "d.npz", x=[A, B], output=[A, A + B])
    check = ("check", function, "--cases", tmp_path / "d.npz", "--expect", f"output={tmp_path}/d.npz")
    assert "add --state keep" in refusal(*check)
    assert result(*check, "--state", "keep")["passed"]
    record = result("run", function, "--shape", "1x2", *QUICK)
    assert "hidden_state" in notice_codes(record)
    assert record["subject"]["state"] == "keep"


@pytest.mark.parametrize("update", ["x if last is None else (last + x) / 2", "x + (0 if last is None else last)"])
def test_state_is_found_though_repeating_the_first_case_hides_it(app, tmp_path, update):
    function = app(f"last = None\ndef f(x):\n    global last\n    last = {update}\n    return last")
    np.save(tmp_path / "x.npy", [0 * A] * 5 + [B] + [0 * A] * 5)
    assert "add --state keep" in refusal("check", function, "--cases", "x.npy", "--expect", "x.npy", cwd=tmp_path)


REMEMBERS = """
    import functools, time
    @functools.cache
    def slowly(key):
        time.sleep(0.05)
        return sum(key)
    def f(x): return slowly(tuple(x.flat))
    def plain(x): return x.sum()
"""


@pytest.mark.parametrize("data", [("--shape", "2"), ("--input", "a.npy"), ("--cases", "ids.npy")])
def test_a_function_that_remembers_its_results_is_not_timed(app, tmp_path, data):
    np.save(tmp_path / "a.npy", A)
    np.save(tmp_path / "ids.npy", np.arange(10).reshape(5, 2))
    assert "Turn its cache off" in refusal("run", app(REMEMBERS), *data, *QUICK, cwd=tmp_path)
    record = result("compare", "app.py:plain", "app.py:f", *data, *BRIEF, cwd=tmp_path, code=2)
    assert "Turn its cache off" in record["entries"][1]["error"]["message"]


def test_a_function_that_remembers_its_results_can_be_checked(app, tmp_path):
    np.savez(tmp_path / "d.npz", x=A, output=3)
    assert result("check", app(REMEMBERS), "--input", "d.npz", "--expect", "output=d.npz", cwd=tmp_path)["passed"]


def test_a_cache_is_found_on_token_ids(app, tmp_path):
    np.save(tmp_path / "ids.npy", np.array([[101, 7, 42, 9, 102]]))
    assert "Turn its cache off" in refusal("run", app(REMEMBERS), "--input", tmp_path / "ids.npy", *QUICK)


def test_a_cache_of_half_the_work_is_found(app):
    source = REMEMBERS + "    def half(x):\n        time.sleep(0.05)\n        return f(x)\n"
    assert "Turn its cache off" in refusal("run", app(source, "half"), "--shape", "2", *QUICK)


def test_warming_up_is_not_taken_for_a_cache(app):
    function = app("import time\nwaits = [0.02] * 4\ndef f(x):\n    if waits: time.sleep(waits.pop())\n    return x")
    assert result("run", function, "--shape", "2", *QUICK)["latency"]["median_ms"] > 0


def test_outputs_that_go_wrong_after_many_runs_differ(app, tmp_path):
    function = app("runs = iter(range(10**9))\ndef f(a, b): return a - b, a + b + (next(runs) > 50)")
    assert verdicts(result("compare", difference_model(tmp_path), function, "--runs", 100)) == ["differ"]


def test_an_abort_is_no_timeout_while_a_forked_child_lives(app):
    function = app("import os, time\ndef f():\n    if os.fork() == 0:\n        time.sleep(8)\n    os.abort()")
    assert "crashed" in refusal("run", function, "--timeout", "6s", code=3)


def test_state_is_carried_through_arguments(app, tmp_path):
    function = app("def f(x, total): return {'sum': total + x}")
    np.savez(tmp_path / "d.npz", x=[A, B, B], sum=np.cumsum([A, B, B], 0))
    np.save(tmp_path / "x.npy", [A, B, B])
    data = ("--cases", "x=x.npy", "--shape", "total=1x2", "--expect", "sum=d.npz")
    assert result("check", function, *data, "--carry", "sum=total", cwd=tmp_path)["passed"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="there is only one CPU")
@pytest.mark.parametrize("threads", [1, 2])
def test_threads_reach_the_blas(app, tmp_path, threads):
    function = app("import os\ndef f(x): return len(os.listdir('/proc/self/task')), (x @ x)[0, 0]")
    outputs, _ = infer(tmp_path, function, {"x": np.ones((300, 300))}, "--threads", threads, "--cpus", "any")
    assert (outputs["0"], outputs["1"]) == (threads, 300)


def test_a_run_on_cuda_lasts_until_the_device_is_idle(app, tmp_path):
    """The stand-in for NVIDIA's driver has two devices, and always 50 ms of work left."""
    (tmp_path / "cuda.c").write_text("""
        #include <unistd.h>
        int cuInit(int flags) { return 0; }
        int cuDeviceGet(int* device, int index) { *device = index; return index < 2 ? 0 : 101; }
        int cuDevicePrimaryCtxRetain(void** context, int device) { *context = (char*)8 + device; return 0; }
        static void* current;
        int cuCtxSetCurrent(void* context) { current = context; return 0; }
        int cuCtxSynchronize(void) { return current == (char*)9 ? usleep(50000) : 201; }
    """)
    subprocess.run(["gcc", "-shared", "-fPIC", "-o", "libcuda.so.1", "cuda.c"], cwd=tmp_path, check=True)
    run, options = ("run", app("def f(): pass"), *QUICK, "--device"), {"env": {"LD_LIBRARY_PATH": tmp_path}}
    assert result(*run, "cuda:1", **options)["latency"]["min_ms"] >= 50
    assert "cannot open cuda:2: error 101" in refusal(*run, "cuda:2", **options)


def test_a_file_in_a_package_that_changes_its_folder(tmp_path):
    (tmp_path / "nets").mkdir()
    (tmp_path / "nets/__init__.py").write_text("")
    (tmp_path / "nets/scale.py").write_text("FACTOR = 5\n")
    (tmp_path / "nets/json.py").write_text(
        "import argparse, os\nfrom .scale import FACTOR\nargparse.ArgumentParser().parse_args()\nos.chdir('/')\n"
        "class Net:\n    def head(self, x): return x * FACTOR\nnet = Net()\n"
    )
    outputs, _ = infer(tmp_path, "nets/json.py:net.head", {"x": A}, "--instances", 2, cwd=tmp_path)
    assert outputs["output"].tolist() == [5, 10]


def test_the_other_commands(app, tmp_path):
    function, shape = app(TINY), ("--shape", "1x16")
    assert "describes its inputs: pixels" in cli("inspect", function).stderr
    assert "has no profiler" in refusal("profile", function, *shape)
    assert result("run", function, *shape, "--cold", "--processes", 1, *QUICK)["load"]["total_ms"] > 0
    assert result("capacity", function, *shape, "--bound", "p50=1s", "--time", "1s")["rate_per_s"] > 0
    model = onnx_models.tiny(tmp_path / "tiny.onnx", batch=1, detours=300)
    tuned = result("tune", function, f"{model}@runtime=onnxruntime", "--threads", 1, "--time", "1s")
    assert {entry["subject"]["runtime"]["name"] for entry in tuned["entries"]} == {"python", "onnxruntime"}
    assert set(verdicts(tuned)) == {"agree"}


def test_an_output_never_replaces_the_source(app, tmp_path):
    function = app("def f(): pass")
    cli("run", function, "--json", tmp_path / "app.py", code=2)
    assert "def f" in (tmp_path / "app.py").read_text()
