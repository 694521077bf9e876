import csv
import re
import shlex
import struct
import subprocess
import zipfile

import numpy as np
import pytest

from linked import match_lines
from models import network, onnx_models
from models.tvm_models import copy_models
from support import PROGRAM, ROOT, notice_codes, runtimes

# With these flags PoCL can build nothing from source, so a run that succeeds has used stored programs.
NO_COMPILER = {"POCL_EXTRA_BUILD_FLAGS": "-D__kernel=not_a_keyword", "POCL_KERNEL_CACHE": 0}


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_models("graph", tmp_path))
    np.savez("input.npz", x=network.example_input())
    return tmp_path / "graph"


@pytest.fixture
def opencl(models, tmp_path_factory, monkeypatch):
    if "opencl" not in runtimes()["tvm-graph"]["devices"]:
        pytest.skip("tvm-graph has no OpenCL device: bash -e .ci/setup.d/tvm.sh")
    monkeypatch.setenv("POCL_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "pocl"))
    monkeypatch.setenv("OCL_ICD_VENDORS", "pocl.icd")


@pytest.fixture
def rtvm(link, models):
    return link("rtvm")


def texts(call):
    """The lines without the start that each must have."""
    assert call.stdout == ""
    found = [re.fullmatch(r"\[\d\d:\d\d:\d\d\] \S+\.cc:\d+: (.*)", line) for line in call.stderr.splitlines()]
    assert all(found), call.stderr
    return "\n".join(each[1] for each in found)


def opening(model="rtvm", files=("", ""), meta=False, profile=False, counts=(10, 50)):
    return (
        f"Model         = {model}\nDevice        = llvm\nInput         = {files[0]}\nOutput        = {files[1]}\n"
        f"Pre-compiled  = \nDump Metadata = {meta}\nProfile       = {profile}\nDry Run       = {counts[0]}\n"
        f"Run Count     = {counts[1]}\nZero Copy     = False\nTVMRunner Constructor:{model} Devices:llvm\n"
        f"TVMRunner Load:{model}\nTVMRunner::GetMetaInfo\n"
    )


def only_output(path="output.npz"):
    with np.load(path) as outputs:
        (value,) = outputs.values()
    return value


def test_plain_run_with_meta(rtvm):
    call = rtvm("--model=rtvm", "--device=llvm", "--dump-meta")
    name = call.json["outputs"][0]["name"]
    lines = f"""Meta Information:rtvm
    Number of Inputs:1
    Number of Outputs:1
    Input MetaInfo:
        Input:x
            DType:float32
            Shape:[1, 16]
    Output MetaInfo:
        Output:{name}
            DType:float32
            Shape:[1, 4]
Executing dry run ... <*>
Set Random Input for :x
Random Input Size:64  bytes
Get Output for :{name}
Output Size:16  bytes"""
    match_lines(texts(call), opening(meta=True) + lines)
    assert name.startswith("tvmgen_default_fused")
    assert call.json["inputs"][0]["source"] == "random in -1..1"
    assert (call.json["latency"]["runs"], call.json["warmup_runs"]) == (1, 0)


def test_npz_in_and_out_and_a_rerun_does_not_append(rtvm):
    for _ in range(2):
        call = rtvm("--model=rtvm", "--device=llvm", "--input=input.npz", "--output=saved")
    lines = """Executing with Input:input.npz Output:saved
TVMRunner::SetInput (Numpy):input.npz
Set Numpy Input for :x
TVMRunner::GetOutput (Numpy):saved
Get Output for :<*>
Output Size:16  bytes"""
    match_lines(texts(call), opening(files=("input.npz", "saved")) + lines)
    np.testing.assert_allclose(only_output("saved"), network.evaluate(network.example_input()), atol=1e-5)
    with zipfile.ZipFile("saved") as archive:
        assert len(archive.namelist()) == 1


def test_every_output_is_saved_and_a_missing_input_is_filled(rtvm):
    np.savez("a.npz", a=np.ones((2, 4), "f4"))
    call = rtvm("--model=several", "--device=cpu", "--input=a.npz", "--output=output.npz")
    assert re.findall("Warning: .*", call.stderr) == ["Warning: Couldn't find input b in npy input file"]
    with np.load("output.npz") as outputs:
        assert sorted(str(value.dtype) for value in outputs.values()) == ["float32"] * 3 + ["int32"]


def test_profile_prints_the_figures_of_the_json(rtvm):
    call = rtvm("--model=rtvm", "--device=llvm", "--profile", "--dry-run=2", "--run-count=3")
    lines = """Performance Stats:rtvm
    Module Load              :<i> ms
    Graph Runtime Create     :<i> ms
    Params Read              :<i> ms
    Params Set               :<i> ms
    Pre Compiled Progs Load  :<i> ms
Total Load Time     :<i> ms
Average ExecTime :<x> ms
Unload Time      :<x> ms"""
    numbers = match_lines(texts(call), opening(profile=True, counts=(2, 3)) + "Exec Time:<x>\n" * 3 + lines)
    runs, phases, (total, average, unload) = numbers[:3], numbers[3:8], numbers[8:]
    latency, load = call.json["latency"], call.json["load"]
    assert (latency["timed"], latency["runs"], call.json["warmup_runs"]) == ("end-to-end", 3, 2)
    assert sorted(runs) == pytest.approx([latency[f"{name}_ms"] for name in ("min", "median", "max")], rel=1e-5)
    assert [average, unload] == pytest.approx([latency["mean_ms"], load["unload_ms"]], rel=1e-5)
    assert phases == [int(load["phases_ms"][name]) for name in ("module", "graph", "params_read", "params_set")] + [0]
    assert total == int(load["total_ms"] - load["phases_ms"]["library"])


def test_zero_copy_binds_the_outputs_too(rtvm):
    flags = ("--device=cpu", "--profile", "--zero-copy")
    call = rtvm("--model=rtvm", *flags, "--input=input.npz", "--output=output.npz")
    assert "not_bound" not in notice_codes(call.json)
    np.testing.assert_allclose(only_output(), network.evaluate(network.example_input()), atol=1e-5)
    assert "not_bound" in notice_codes(rtvm("--model=several", *flags).json)  # its outputs share their storage


@pytest.mark.usefixtures("opencl")
def test_zero_copy_times_no_copies_on_a_device(rtvm):
    flags = ("--model=opencl_rtvm", "--device=opencl", "--profile", "--run-count=2", "--dry-run=0")
    assert rtvm(*flags).json["latency"]["timed"] == "end-to-end"
    record = rtvm(*flags, "--zero-copy").json
    assert record["latency"]["timed"] == "compute"
    assert "not_bound" not in notice_codes(record)
    accelerator = record["subject"]["accelerator"]
    assert (accelerator["device_operators"], accelerator["cpu_operators"]) == (len(network.LAYERS), 0)
    assert accelerator["name"]
    assert accelerator["driver"]


def test_threads_are_those_that_tvm_would_take(rtvm):
    for env in ({"TVM_NUM_THREADS": 3, "OMP_NUM_THREADS": 2}, {"TVM_NUM_THREADS": "", "OMP_NUM_THREADS": 3}):
        assert rtvm("--model=rtvm", "--device=cpu", env=env).json["subject"]["settings"]["threads"]["effective"] == 3


@pytest.mark.usefixtures("opencl")
def test_pre_compiled_is_one_file_in_tvms_format(rtvm, models):
    flags = ("--model=opencl_factory.so", "--device=opencl", "--pre-compiled=programs")
    assert rtvm(*flags).json["subject"]["cache"]["hit"] is False
    call = rtvm(*flags, "--input=input.npz", "--output=output.npz", env=NO_COMPILER)
    assert call.json["subject"]["cache"]["hit"] is True
    np.testing.assert_allclose(only_output(), network.evaluate(network.example_input()), atol=1e-5)

    content, end = (models / "programs").read_bytes(), 8
    for block in range(2 * struct.unpack_from("<Q", content)[0]):
        assert block % 2 or content[end + 8 :].startswith(b"tvmgen_")
        end += 8 + struct.unpack_from("<Q", content, end)[0]
    assert 8 < end < len(content)
    (models / "programs").write_bytes(content[:end])  # as the original writes it
    assert "cache_rebuilt" in notice_codes(rtvm(*flags).json)
    assert rtvm(*flags, env=NO_COMPILER).json["subject"]["cache"]["hit"] is True
    assert "is no cache" in rtvm(*flags[:2], "--pre-compiled=input.npz", code=134).stderr


def test_bad_usage_and_bad_files(rtvm, models):
    for flags in ((), ("--model=rtvm",)):
        call = rtvm(*flags)
        assert "Command line usage" in call.stderr
        assert call.json["error"]["kind"] == "usage"
    np.savez("short.npz", x=np.ones(3, "f4"))
    (models / "several" / "mod.json").write_text("{")
    for flags, words in (
        (("--model=rtvm", "--device=tpu"), "found 'tpu'"),
        (("--model=rtvm", "--device=cpu", "--profile", "--run-count=0"), "--run-count"),
        (("--model=rtvm", "--device=cpu", "--input=short.npz"), "short.npz"),
        (("--model=rtvm", "--device=cpu", "--input=input.npz", "--output=input.npz"), "would overwrite"),
        (("--model=absent", "--device=cpu"), "absent"),
        (("--model=several", "--device=cpu"), "mod.json"),
    ):
        assert words in texts(rtvm(*flags, code=134)).partition("Error: ")[2]


def test_any_model(link, tmp_path):
    call = link("rtvm")(f"--model={onnx_models.tiny(tmp_path / 'tiny.onnx')}", "--device=cpu", "--profile")
    assert len(re.findall("Exec Time:", call.stderr)) == call.json["latency"]["runs"] == 50


@pytest.mark.usefixtures("opencl")
@pytest.mark.parametrize(
    "line",
    [
        "--model=opencl_factory.so --device=opencl",
        '--model=opencl_factory.so --device="opencl" --dump-meta',
        "--model=opencl_factory.so --device=opencl --input=input.npz --output=output.npz",
        '--model=opencl_factory.so --device="opencl" --input input.npz --output=output.npz',
        "--model=./opencl_factory.so --input=./inputs --device=opencl --output=./out",
        "--model=rtvm --device=cpu --dump-meta --profile --run-count=10",
        "--model=rtvm --device=cpu --dump-meta --zero-copy --dry-run 0",
    ],
)
def test_published_command_lines(rtvm, models, line):
    (models / "inputs").mkdir()
    np.save("inputs/x.npy", network.example_input())
    assert rtvm(*shlex.split(line)).json["latency"]["runs"] == (10 if "--profile" in line else 1)
    if "--output" in line:
        saved = only_output() if ".npz" in line else np.load(*(models / "out").iterdir())
        np.testing.assert_allclose(saved, network.evaluate(network.example_input()), atol=1e-5)


def test_the_classic_loop_in_the_docs(models):
    page = (ROOT / "docs/migrating.md").read_text().partition("## A hand-written TVM loop")[2]
    command, summary = (
        block.replace("inferometer", str(PROGRAM)) for block in re.findall(r"(?:^    .*\n)+", page, re.M)
    )
    # The same model and files, on the device that is here.
    command = command.replace("cuda:1", "cpu").replace(
        "tvm/build/libtvm_runtime.so", runtimes()["tvm-graph"]["library"]
    )
    done = subprocess.run(command, shell=True, cwd=models / "deploy", capture_output=True, text=True, check=True)
    times = [int(row["total_ns"]) / 1e6 for row in csv.DictReader(done.stdout.splitlines()) if row["phase"] == "timed"]
    assert len(times) == 5000
    lines = subprocess.run(summary.replace("... |", ""), shell=True, input=done.stdout, capture_output=True, text=True)
    printed = match_lines(lines.stdout, "<x> ms\n" * 5000 + "average <x> ms")
    assert printed == pytest.approx([*times, np.mean(times)], rel=1e-5)
