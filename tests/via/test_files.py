"""What travels, and what the far machine keeps."""

import concurrent.futures
import shlex

import numpy as np
import onnx
import pytest
import xxhash

from models import network, onnx_models
from models.openvino_ir import tiny_ir
from models.tvm_models import copy_models
from support import QUICK, cli, refusal, require_runtime, result, runtimes


def digest(path):
    return xxhash.xxh128_hexdigest(path.read_bytes())


def without_the_originals(board, folder, *args, **options):
    """Runs twice. The second time the folder goes as the link opens, so only what was kept can be used."""
    result(*args, *board.via(), **options)
    here, away = shlex.quote(str(folder)), shlex.quote(f"{folder}.away")
    return result(*args, *board.via_shell(f'mv {here} {away} && "$@"; mv {away} {here}'), **options)


def save_test_data(folder, count=2):
    for index, x in enumerate(network.example_input(count)[:, None]):
        (folder / f"test_data_set_{index}").mkdir()
        for name, array in (("input_0", x), ("output_0", network.evaluate(x))):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), folder / f"test_data_set_{index}/{name}.pb")


def test_external_weights_and_test_data_follow_the_model(board, tmp_path):
    folder = tmp_path / "model"
    (folder / "parts").mkdir(parents=True)
    model = onnx_models.tiny(folder / "m.onnx", save_as_external_data=True, size_threshold=0, location="parts/w.bin")
    save_test_data(folder)
    needed = {digest(path) for path in folder.rglob("*") if path.is_file()}
    (folder / "private.txt").write_text("no part of the job")

    # The board has a home of its own, where it might find another copy of the runtime.
    check = ("check", model, "--library", runtimes()["onnxruntime"]["library"])
    record = without_the_originals(board, folder, *check)
    where_and_when = {"host": None, "started": None}
    assert record | where_and_when == result(*check) | where_and_when
    assert (record["passed"], record["total_cases"]) == (True, 2)
    assert board.kept.keys() == needed


def test_siblings_are_found_and_parts_are_followed(board, tmp_path):
    require_runtime("openvino")
    folder = tmp_path / "ir"
    folder.mkdir()
    model, library = tiny_ir(folder), runtimes()["openvino"]["library"]
    other = folder / "other.xml"
    other.write_bytes(model.read_bytes())
    subjects = (model, f"{other}@part=weights={model.with_suffix('.bin')}")
    record = without_the_originals(board, folder, "compare", *subjects, "--library", library, *QUICK)
    assert [entry["subject"]["label"] for entry in record["entries"]] == [
        str(subject).removeprefix(f"{folder}/") for subject in subjects
    ]
    assert record["entries"][1]["agreement"]["verdict"] == "agree"


def test_a_model_may_be_a_folder(board, tmp_path):
    folder = copy_models("graph", tmp_path) / "deploy"
    assert without_the_originals(board, folder, "inspect", folder)["files"] == result("inspect", folder)["files"]


def test_varied_parts_travel(board, tmp_path, script):
    subject, _, first = script(launch_ms=0).rpartition("@part=")
    second = script(output_offset=1).rpartition("@part=")[2]
    record = result("compare", subject, "--vary", f"part={first},{second}", *QUICK, *board.via())
    assert record["entries"][1]["agreement"]["verdict"] == "differ"
    assert len(board.kept) == 3


def test_saved_folders_come_back_and_serve_as_cases(board, tmp_path):
    work = tmp_path / "deep" / "work"
    work.mkdir(parents=True)
    onnx_models.tiny(tmp_path / "m.onnx", batch=1)
    x = network.example_input(3)
    np.save(work / "x.npy", x)
    np.save(work / "labels.npy", network.evaluate(x).argmax(1))
    saving = ("--save-inputs", "../in/puts/", "--save-outputs", tmp_path / "out")
    cli("check", "../../m.onnx", "--cases", "x.npy", "--labels", "labels.npy", *saving, *board.via(), cwd=work)
    saved = np.concatenate([np.load(tmp_path / f"out/{index}/y.npy") for index in range(3)])
    np.testing.assert_allclose(saved, network.evaluate(x), atol=1e-5)

    data = ("--cases", "../in/puts", "--expect", f"y={tmp_path / 'out'}", "--labels", "labels.npy")
    record = without_the_originals(board, tmp_path / "out", "check", "../../m.onnx", *data, cwd=work)
    assert (record["passed"], record["top1"]) == (True, {"correct": 3, "total": 3})


def test_saving_beside_the_inputs_leaves_them_alone(board, model, tmp_path):
    np.save(tmp_path / "data.npy", network.example_input())
    before = (tmp_path / "data.npy").stat().st_ino
    cli("run", model, *QUICK, "--input", "data.npy", "--save-outputs", ".", *board.via(), cwd=tmp_path)
    assert (tmp_path / "y.npy").exists()
    assert (tmp_path / "data.npy").stat().st_ino == before


def test_a_file_travels_once_and_again_if_it_is_damaged(board, tmp_path):
    model = onnx_models.embedding(tmp_path / "large.onnx", rows=100_000)
    counted = board.via_shell(f'tee {tmp_path}/sent | "$@" | cat')

    def bytes_sent():
        cli("inspect", model, *counted)
        return (tmp_path / "sent").stat().st_size

    assert bytes_sent() > 1_600_000
    assert bytes_sent() < 2000
    with board.kept[digest(model)].open("r+b") as kept:
        kept.write(b"rot")
    assert bytes_sent() > 1_600_000
    assert digest(board.kept[digest(model)]) == digest(model)


def test_an_interrupted_transfer_keeps_nothing(board, tmp_path):
    model = onnx_models.embedding(tmp_path / "large.onnx", rows=100_000)
    cut = board.via_shell('stdbuf -o0 head -c 700000 | "$@"')
    assert "the link dropped while sending files" in refusal("inspect", model, *cut)
    assert not [path for path in board.home.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_file_that_changes_on_the_way_is_refused(board, model):
    assert f"{model} changed while" in refusal("inspect", model, *board.via_shell(f'echo >> {model}; exec "$@"'))
    assert not board.kept


def test_jobs_at_the_same_time_keep_apart(board, tmp_path):
    def outputs_of(index):
        folder = tmp_path / str(index)
        folder.mkdir()
        onnx_models.tiny(folder / "m.onnx")
        np.save(folder / "x.npy", network.example_input() * index)
        cli("run", "m.onnx", *QUICK, "--input", "x.npy", "--save-outputs", "y.npz", *board.via(), cwd=folder)
        return np.load(folder / "y.npz")["y"]

    (board.home / "via/jobs/0/root").mkdir(parents=True)
    (board.home / "via/jobs/0/root/left-by-a-kill").touch()
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for index, y in enumerate(pool.map(outputs_of, range(4))):
            np.testing.assert_allclose(y, network.evaluate(network.example_input() * index), atol=1e-5)
    assert all(path.suffix == ".lock" for path in (board.home / "via/jobs").iterdir())


def test_library_and_cache_are_paths_of_the_far_machine(board, tmp_path):
    require_runtime("openvino")
    (board.home / "own.so").symlink_to(runtimes()["onnxruntime"]["library"])
    there = board.via("env", "-C", board.home)
    model = onnx_models.tiny(tmp_path / "m.onnx", batch=1)
    record = result("run", model, *QUICK, "--library", "own.so", *there, cwd=tmp_path)
    assert record["subject"]["runtime"]["library"] == "own.so"

    cached = ("run", f"{model}@runtime=openvino@cache=kernels", "--library", runtimes()["openvino"]["library"], *QUICK)
    caches = [result(*cached, *there, cwd=tmp_path)["subject"]["cache"] for _ in range(2)]
    assert [(cache["path"], cache["hit"]) for cache in caches] == [("kernels", False), ("kernels", True)]
    assert (board.home / "kernels").is_dir()
    assert not (tmp_path / "kernels").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["absent.onnx"], "cannot read absent.onnx"),
        (["tiny.onnx", "--input", "x=absent.npy"], "cannot read absent.npy"),
        (["tiny.onnx", "--save-outputs", "absent/y.npz"], "cannot write absent/y.npz"),
        (["tiny.onnx", "--save-inputs", "tiny.onnx/in"], "is not a folder"),
        (["tiny.onnx", "--runs", "many"], "--runs"),
    ],
)
def test_mistakes_are_found_before_connecting(model, tmp_path, arguments, complaint):
    assert complaint in refusal("run", *arguments, "--via", "sh -c 'touch connected'", cwd=tmp_path)
    assert not (tmp_path / "connected").exists()


def test_paths_that_cannot_be_mirrored_are_refused(board, model, tmp_path):
    assert "more '..'" in refusal("inspect", f"/..{model}", *board.via())
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "link").symlink_to("a/b")
    onnx_models.add_one(tmp_path / "a/tiny.onnx")
    assert "only a link" in refusal("compare", "tiny.onnx", "link/../tiny.onnx", *board.via(), cwd=tmp_path)


def test_a_check_reads_as_it_does_here_even_with_values_that_json_lacks(board, tmp_path):
    x, y = (onnx_models.tensor(name, "f4", [2]) for name in "xy")
    onnx_models.build(tmp_path / "m.onnx", [onnx_models.node("Identity", ["x"], ["y"])], [x], [y])
    np.save(tmp_path / "x.npy", np.array([1, -np.inf], "f4"))
    np.save(tmp_path / "y.npy", np.array([1, np.nan], "f4"))
    arguments = "check", "m.onnx", "--input", "x.npy", "--expect", "y.npy"
    here = cli(*arguments, cwd=tmp_path, code=1).stdout
    assert "-inf, expected nan" in here
    assert cli(*arguments, *board.via(), cwd=tmp_path, code=1).stdout.partition("\n")[2] == here


def test_python_is_sent_with_its_parts_and_run_by_the_boards_own(board, tmp_path):
    (tmp_path / "nets").mkdir()
    (tmp_path / "nets/gain.py").write_text("GAIN = 3\n")
    (tmp_path / "nets/app.py").write_text(
        "from gain import GAIN\nfrom inferometer_driver import Driver\ndef f(x): return GAIN * x\n"
        "class Add(Driver):\n    def write_input(self, index, array): self.x = array\n"
        "    def run(self): return self.x + 1\n"
    )
    onnx_models.add_one(tmp_path / "add.onnx")
    run = ("run", "nets/app.py:f", "--shape", "2", *QUICK, *board.via())
    assert "has no module 'gain'" in refusal(*run, cwd=tmp_path)
    part = ("--part", "helper=nets/gain.py")
    assert result(*run, *part, cwd=tmp_path)["subject"]["label"] == "nets/app.py:f"
    driven = f"add.onnx@runtime={tmp_path}/nets/app.py:Add@part=helper={tmp_path}/nets/gain.py"
    record = result("compare", "add.onnx", driven, "--time", "10ms", *board.via(), cwd=tmp_path)
    assert record["entries"][1]["agreement"]["verdict"] == "agree"
