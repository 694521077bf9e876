"""No command replaces a file that it reads, or one that it was not meant to."""

import json
import os
import random
import subprocess
from pathlib import Path

import numpy as np
import pytest

from adapters.tvm_graph.conformance import tiny_model
from models import tflite_models
from suite.driver import QUICK_DEFAULTS, job
from support import PROGRAM, QUICK, cli, refusal, require_runtime

CHECK = ("check", "m.onnx", "--input", "data/x.npy", "--expect", "data/y.npy")
VIA = ("--via", f"env PATH={PROGRAM.parent}:/usr/bin:/bin INFEROMETER_HOME=.far")


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.parts[0] != ".far"}


def refusal_that_changes_nothing(*args, **options):
    before = contents()
    message = cli(*args, code=2, **options).stderr
    assert contents() == before
    return message


@pytest.mark.parametrize("via", [(), VIA])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ((*CHECK, "--save-outputs", "data"), "--save-outputs would replace data/y.npy, which is read as the data"),
        ((*CHECK, "--save-inputs", "data/"), "would replace data/x.npy"),
        ((*CHECK, "--json", "m.onnx.data"), "--json would replace m.onnx.data, which is read as the model"),
        (("run", "m.onnx", "--cases", "cases", "--save-inputs", "cases"), "would replace cases/a/x.npy"),
        (("run", "m.onnx", "--cases", "cases", "--samples", "cases/b/x.npy"), "would replace cases/b/x.npy"),
        (("run", "m.onnx", "--cases", "cases", "--samples", "cases/new.csv"), "all that lies in cases is read"),
        (("run", "m.onnx", "--cases", "cases", "--save-outputs", "cases/new/deep"), "all that lies in cases is read"),
        (("run", "m.onnx", "--save-outputs", "cases", "--json", "cases/a/y.npy"), "both name cases/a/y.npy"),
        (("profile", "m.onnx", "--trace", "m.onnx.data"), "--trace would replace m.onnx.data"),
    ],
)
def test_overlaps(line, words, via):
    assert words in refusal_that_changes_nothing(*line, *via)


def test_no_folder_is_made_among_the_cases():
    Path("jobs.toml").write_text(job(model="m.onnx", cases="cases"))
    assert "--cache would write" in refusal("run", "m.onnx", "--cases", "cases", "--cache", "cases/new")
    assert "is read as data" in refusal("suite", "jobs.toml", "--out", "cases/new", "--html", "page.html")
    assert not Path("cases/new").exists()


def test_a_folder_of_data_takes_files_of_other_names():
    cli("run", "m.onnx", *QUICK, "--input", "data/x.npy", "--save-outputs", "data", "--json", "data/result.json")
    cli(*CHECK)


def test_two_names_for_a_file_that_is_not_there_yet():
    Path("link").symlink_to("result")
    assert "both name" in refusal_that_changes_nothing(*CHECK, "--json", "result", "--csv", "link")


def spellings(path):
    """Other ways to the same file or folder."""
    tag = path.replace("/", "-")
    Path(f"soft-{tag}").symlink_to(path)
    ways = [path, f"./data/../{path}", str(Path(path).absolute()), f"soft-{tag}", f"here/{path}"]
    if Path(path).is_file():
        os.link(path, f"hard-{tag}")
        ways.append(f"hard-{tag}")
    return ways


def test_no_command_changes_a_file_that_it_reads():
    Path("here").symlink_to(".")
    np.savez("set.npz", x=np.load("data/x.npy"), y=np.load("data/y.npy"), labels=[0])
    model = ["m.onnx", "m.onnx.data"]
    data = {
        ("--input", "data/x.npy"): ["data/x.npy"],
        ("--input", "x=data/x.npy", "--expect", "data/y.npy"): ["data/x.npy", "data/y.npy"],
        ("--cases", "cases"): ["cases/a/x.npy", "cases/b/x.npy"],
        ("--cases", "set.npz", "--labels", "set.npz"): ["set.npz"],
    }
    views = ["json", "csv", "markdown", "html"]
    commands = {
        ("run", "m.onnx", *QUICK): [*views, "samples", "save-inputs", "save-outputs"],
        ("check", "m.onnx"): [*views, "save-inputs", "save-outputs"],
        ("profile", "m.onnx", *QUICK): [*views, "trace"],
        ("compare", "m.onnx", "m.onnx", *QUICK): [*views, "samples"],
    }
    originals = {path: Path(path).read_bytes() for paths in (model, *data.values()) for path in paths}
    ways = {path: spellings(path) for path in (*originals, "data", "cases", "cases/a", ".")}

    draw = random.Random(0)
    codes = set()
    for _ in range(150):
        (command, writers), (options, read) = draw.choice(list(commands.items())), draw.choice(list(data.items()))
        writer = draw.choice(writers)
        target = draw.choice([*read, "data", "cases", "cases/a", "."] if "save" in writer else [*model, *read])
        line = [*command, *options, f"--{writer}", draw.choice(ways[target]), *draw.choice([[]] * 4 + [["--typo"]])]
        before = {path: Path(path).stat() for path in (*model, *read)}
        codes.add(cli(*line, code=None).code)
        for path, status in before.items():
            assert (Path(path).stat().st_ino, Path(path).stat().st_mtime_ns) == (status.st_ino, status.st_mtime_ns), (
                line
            )
        for path in Path("cases").rglob("*.npy"):
            if str(path) not in originals:
                path.unlink()
        for path, content in originals.items():
            Path(path).write_bytes(content)
    assert codes == {0, 2}


@pytest.mark.parametrize("view", ["json", "csv", "markdown", "html"])
@pytest.mark.parametrize("earlier", [CHECK, ("inspect", "m.onnx"), ("run", "m.onnx", *QUICK)])
def test_a_refusal_replaces_only_an_earlier_result(view, earlier):
    Path("notes").write_text("# Notes\n\n- Measured on Monday.\n")
    assert "--typo" in refusal_that_changes_nothing("run", "m.onnx", f"--{view}", "notes", "--typo")
    assert "absent.onnx" in refusal_that_changes_nothing("run", "absent.onnx", f"--{view}", "notes")
    cli(*earlier, f"--{view}", "result")
    cli("run", "absent.onnx", f"--{view}", "result", code=2)
    assert "absent.onnx" in Path("result").read_text()


def test_a_vendors_tool_spares_the_models_parts():
    library = tiny_model(Path())
    weights = library.with_name("deploy_param.params")
    before = weights.read_bytes()
    done = cli("as", "rtvm", f"--model={library.parent}", "--device=cpu", env={"INFEROMETER_JSON": weights}, code=None)
    assert done.code != 0
    assert weights.read_bytes() == before


def test_a_vendors_profile_spares_a_file_that_is_no_result():
    require_runtime("litert")
    Path("r.profile.json").write_text('{"mine": 1}')
    flags = (f"--graph={tflite_models.tiny().save(Path('m.tflite'))}", "--enable_op_profiling=true", "--min_secs=0")
    done = cli("as", "benchmark_model", *flags, env={"INFEROMETER_JSON": "r.json"}, code=1)
    assert "which is no result" in done.stderr
    assert Path("r.profile.json").read_text() == '{"mine": 1}'


@pytest.mark.parametrize("name", ["/dev/fd/{}", "/proc/self/fd/{}", "link"])
def test_a_log_behind_a_descriptor_is_added_to(name):
    Path("build.log").write_text("earlier\n")
    with Path("build.log").open("a") as log:
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        line = [PROGRAM, "inspect", "m.onnx", "--json", name.format(log.fileno()), "--csv", "/dev/stderr"]
        subprocess.run(line, stdout=subprocess.DEVNULL, stderr=log, pass_fds=[log.fileno()], check=True)
        log.write("later\n")
    text = Path("build.log").read_text()
    assert text.startswith("earlier\n")
    assert text.endswith("later\n")
    assert json.JSONDecoder().raw_decode(text, len("earlier\n"))[0]["format"] == "onnx"
    assert "entry,role,name" in text


def test_a_descriptor_that_was_not_handed_over_is_refused():
    assert "cannot write /dev/fd/3" in refusal("inspect", "m.onnx", "--csv", "/dev/fd/3")


@pytest.mark.parametrize(
    ("jobs", "words"),
    [
        ([job(model="m.onnx", samples="jobs.toml")], "which is read as the suite"),
        (
            [job(name="a", model="m.onnx", input="data/y.npy"), job(name="b", model="m.onnx", save_outputs="data")],
            "'b'",
        ),
        ([job(name="a", model="m.onnx", csv="cases/a/x.npy"), job(name="b", model="m.onnx", cases="cases")], "'a'"),
        ([job(name="a", model="m.onnx", csv="out/b.json"), job(name="b", model="m.onnx")], "both name"),
        ([job(name="a", model="m.onnx", csv="t"), job(name="b", model="m.onnx", csv="here/t")], "both name"),
    ],
)
def test_the_jobs_of_a_suite_are_guarded_together(jobs, words):
    Path("here").symlink_to(".")
    Path("jobs.toml").write_text("".join([QUICK_DEFAULTS, *jobs]))
    assert words in refusal_that_changes_nothing("suite", "jobs.toml", "--out", "out")


def test_a_suites_own_outputs():
    Path("jobs.toml").write_text(QUICK_DEFAULTS + job(name="a", model="m.onnx", cases="cases"))
    assert "is read as data" in refusal_that_changes_nothing("suite", "jobs.toml", "--out", "cases/out")
    assert "the model" in refusal_that_changes_nothing("suite", "jobs.toml", "--out", "out", "--html", "m.onnx.data")
    assert "one file of jobs" in refusal_that_changes_nothing("suite", "--html", "jobs.toml", "--out", "out")
    cli("suite", "jobs.toml", "--out", "out", "--json", "out/suite.json")
    Path("out/a.json").write_text('{"mine": "inferometer.notes"}')
    assert "not a result" in refusal_that_changes_nothing("suite", "jobs.toml", "--out", "out")
