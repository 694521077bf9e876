"""Commands through a plain stream, and streams that go wrong."""

import json
import shlex

import numpy as np
import pytest
import xxhash

import result_schemas
from layers.chains import compare_layers, dense_onnx, spoilt
from models import network
from support import QUICK, cli, refusal, result


def test_a_failed_check_reads_as_it_does_here(board, model, tmp_path):
    np.save(tmp_path / "x.npy", network.example_input())
    np.save(tmp_path / "y.npy", network.evaluate(network.example_input()) + 1)
    command = ("check", model, "--input", tmp_path / "x.npy", "--expect", tmp_path / "y.npy")
    here, there = cli(*command, code=1), cli(*command, *board.via(), code=1)
    first, _, rest = there.stdout.partition("\n")
    assert first.startswith("On ")
    assert (rest, there.stderr) == (here.stdout, here.stderr)


def test_a_far_error_has_the_users_paths_and_the_far_host(board, model, tmp_path):
    np.save(tmp_path / "x.npy", np.zeros(3))
    command = ("run", model, "--input", tmp_path / "x.npy")
    record = result(*command, *board.via("taskset", "1"), code=2)
    assert record["error"]["message"] == f"on {record['host']['name']}: {refusal(*command)}"
    assert record["host"]["usable_cpus"] == 1


def test_a_far_crash_keeps_its_kind_and_last_words(board, script):
    error = result("run", script(abort_on=2), *QUICK, *board.via(), code=3)["error"]
    assert error["kind"] == "crash"
    assert "last words in run 2" in error["message"]


def test_layers_are_compared_on_the_far_machine(board, tmp_path):
    models = dense_onnx(tmp_path / "a.onnx"), dense_onnx(tmp_path / "b.onnx", spoilt(1))
    assert compare_layers(*models, *board.via())["first_divergent"] == "product1"


def test_runtimes_are_the_far_machines(board):
    assert result("runtimes", "scripted", *board.via())["runtimes"][0]["name"] == "scripted"
    assert "scripted" in refusal("runtimes", "scripted")


def test_installing_happens_there(board):
    offline = board.via("env", "PIP_NO_INDEX=1", f"PIP_FIND_LINKS={board.home}")
    outcome = cli("runtimes", "install", "onert", *offline, code=2)
    assert "onert: downloading" in outcome.stderr
    assert "pip could not download" in outcome.stderr
    assert (board.home / "runtimes").is_dir()


def test_tunes_command_keeps_via(board, model):
    record = result("tune", model, "--runtime", "onnxruntime", "--threads", "1", "--time", "50ms", *board.via())
    words = shlex.split(record["command"])
    assert (words[2], tuple(words[-2:])) == (str(model), board.via())


def test_a_trace_comes_back(board, model, tmp_path):
    record = result("profile", model, "--runs", "3", "--trace", tmp_path / "trace.json", *board.via())
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert {operator["name"] for operator in record["operators"]} <= {event["name"] for event in events}
    assert "traceEvents" in cli("profile", model, "--runs", "3", "--trace", "-", *board.via()).json


def test_views_are_written_here(board, model, tmp_path):
    views = [word for name in ("json", "csv", "markdown", "html") for word in (f"--{name}", tmp_path / f"r.{name}")]
    cli("compare", model, "--vary", "optimization=all,off", *QUICK, *views, *board.via())
    result_schemas.validate(json.loads((tmp_path / "r.json").read_text()))
    for name in ("csv", "markdown", "html"):
        assert "optimization=off" in (tmp_path / f"r.{name}").read_text().replace("\\", "")


def test_a_stalled_link_holds_no_run_up(board, script):
    """The first process prints more than a pipe holds, and nothing is read from the far end until the second starts."""
    second_has_loaded = f"find {board.home} -name 0.loads -size +1c | grep -q ."
    stall = f'"$@" | {{ stdbuf -o0 head -c 300; until {second_has_loaded}; do sleep 0.05; done; cat; }}'
    runs = ("--runs", "60000", "--processes", "2")
    assert cli("run", script(chatter=1), *runs, "--verbose", *board.via_shell(stall)).stderr.count("chatter") > 60000


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("no-such-command board", "cannot start no-such-command"),
        ("false", "exited with status 1 before inferometer answered"),
        ("sh -c 'echo Welcome to the board; cat'", "found 'Welcome to the board'"),
        ("sh -c 'printf login:; cat'", "found 'login:'"),
        ("sh -c 'echo; cat'", "found a blank line"),
        ("sh -c 'echo \"inferometer serves 9.9.9 (protocol 7)\"; cat'", "that machine has inferometer 9.9.9"),
        ("ssh 'board", "not closed"),
        ("true | tee log", "needs a shell"),
        ("true $(touch pwned)", "needs a shell"),
        ("true $NO_SUCH_VARIABLE", "not set"),
        (" ", "found nothing"),
    ],
)
def test_a_command_that_reaches_no_inferometer(tmp_path, command, complaint):
    assert complaint in refusal("runtimes", "--via", command, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_command_that_never_answers():
    assert "nothing answered within 5" in refusal("runtimes", "--via", "sh -c cat", "--timeout", "1s")


@pytest.mark.parametrize(
    "damage",
    ['"$@" | { read -r greeting; echo "$greeting"; stdbuf -o0 tr y z; }', 'exec "$@" < <(stdbuf -o0 tr y z)'],
)
def test_changed_bytes_are_noticed(board, model, damage):
    assert "must pass all bytes unchanged" in refusal("inspect", model, *board.via_shell(damage))


def number(value):
    return value.to_bytes(8, "little")


def header(size):
    return b"#" + number(size) + number(2**64 - 1 - size)


def frame(kind, *fields):
    """A message of numbers and strings."""
    body = bytes([kind]) + b"".join(number(x) if isinstance(x, int) else number(len(x)) + x for x in fields)
    body += b"xxh128:" + xxhash.xxh128_hexdigest(body).encode()
    return header(len(body)) + body


ORDER, WANTED, PIECE, SAVED = 0, 1, 2, 5


@pytest.mark.parametrize(
    ("message", "written"),
    [
        (frame(SAVED, 0, b"case/y.npy"), ["out/case/y.npy"]),
        (frame(SAVED, 0, b"../y.npy"), []),
        (frame(SAVED, 0, b"script.sh"), []),
        (frame(SAVED, 0, b"name\0.npy"), []),
        (frame(SAVED, 1, b""), []),
        (frame(WANTED, 1, 1), []),
    ],
    ids=range(6),
)
def test_the_far_end_reaches_only_the_paths_of_the_job(board, model, tmp_path, message, written):
    (board.home / "said").write_bytes(message + frame(PIECE, b"content") + frame(PIECE, b"") + b"!")
    work = tmp_path / "work"
    work.mkdir()
    mock = board.via_shell(f'"$@" < /dev/null 2> /dev/null; cat {board.home}/said; cat > /dev/null')
    assert "damaged data" in refusal("run", model, "--save-outputs", "out", *mock, cwd=work)
    assert [str(path.relative_to(work)) for path in work.rglob("*") if path.is_file()] == written


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (b"#" + number(100) + number(100), "damaged data"),
        (header(3) + b"abc", "damaged data"),
        (header(2**62) + b"abc", "the link dropped"),
        (frame(200), "damaged data"),
        (frame(WANTED), "damaged data"),
        (frame(WANTED, 2**61), "damaged data"),
        (frame(WANTED, 0, 0), "damaged data"),
        (frame(SAVED, 0, 2**62), "damaged data"),
        (frame(ORDER, b"run", 2**62), "damaged data"),
    ],
    ids=["size", "no digest", "huge frame", "kind", "short", "huge list", "long", "huge string", "many strings"],
)
def test_a_malformed_frame_is_an_error_and_costs_no_memory(board, message, complaint):
    (board.home / "said").write_bytes(message)
    mock = f'"$@" < /dev/null 2> /dev/null; cat {board.home}/said; exec cat > /dev/null'
    assert complaint in refusal("runtimes", *board.via_shell(mock))
