"""`report` on saved results."""

import json
import shutil
import subprocess
import sys

import pytest

from support import PROGRAM, STORED_RESULTS, cli, refusal, result

RUN = (STORED_RESULTS / "run.json").read_text()


def changed(name, path, change):
    record = json.loads((STORED_RESULTS / f"{name}.json").read_text())
    change(record)
    path.write_text(json.dumps(record))
    return path


def test_all_commands_results_make_one_table_that_can_be_saved_and_read_again(made, tmp_path):
    files = sorted(made.glob("*.json"))
    record = result("report", *files)
    statuses = {row["result"]: row["status"] for row in record["rows"]}
    unusual = {"untimed": "failed", "check": "failed", "compare": "undecided", "failure": "error", "unknown": "error"}
    assert statuses == {str(path): unusual.get(path.stem, "done") for path in files}
    (tmp_path / "report.json").write_text(json.dumps(record))
    assert result("report", tmp_path / "report.json")["rows"] == record["rows"]
    assert cli("report", *files).stdout.startswith("8 of 13 jobs are done; 2 ended in an error, 2 failed")


def test_results_from_other_times_and_hosts_get_no_verdict(tmp_path):
    def elsewhere(record):
        record.update(started="2026-03-01T09:30:00Z")
        record["host"]["name"] = "board"
        record["latency"]["median_ms"] = 40

    files = STORED_RESULTS / "run.json", changed("run", tmp_path / "board.json", elsewhere)
    text = cli("report", *files).stdout
    (line,) = (line for line in text.splitlines() if "board.json" in line)
    assert all(part in line for part in ("40.0 ms", " board ", "2026-03-01 09:30:00 UTC"))
    assert "no verdict" in text
    assert not any(word in text for word in ("faster", "slower", "ratio"))
    assert [(row["host"], row["started"], row["ratio"], row["speed"]) for row in result("report", *files)["rows"]] == [
        ("example", "2027-01-01T07:15:36Z", None, None),
        ("board", "2026-03-01T09:30:00Z", None, None),
    ]


def test_a_suite_is_read_from_its_folder_its_json_or_a_copy_of_that(suite, tmp_path):
    def statuses(*paths):
        return {row["result"]: row["status"] for row in result("report", *paths)["rows"]}

    expected = {job["name"]: job["status"] for job in json.loads((suite / "suite.json").read_text())["jobs"]}
    assert sorted(expected.values()) == ["done"] * 4 + ["error"]
    assert statuses(suite) == statuses(suite / "suite.json") == statuses(suite.parent / "copy.json") == expected
    assert len(statuses(*suite.glob("*.json"))) == len(expected), "each counts once"
    assert cli("report", suite, "--html", "-").stdout == (suite.parent / "live.html").read_text()

    moved = shutil.copytree(suite, tmp_path / "moved")
    first, second, *_ = json.loads((suite / "suite.json").read_text())["jobs"]
    (moved / first["result"]).unlink()
    (moved / second["result"]).write_text("{")
    assert statuses(moved) == expected | {first["name"]: "missing", second["name"]: "missing"}
    assert "cut short" in cli("report", moved).stdout


def test_saved_results_are_never_overwritten(suite, tmp_path):
    folder = shutil.copytree(suite, tmp_path / "out")
    first, second, *_ = files = sorted(folder.glob("*.json"))
    before = [path.read_bytes() for path in files]
    assert "is a saved result" in cli("report", "--html", first, second, code=2).stderr
    assert "is a saved result" in cli("report", folder, "--json", folder / "suite.json", code=2).stderr
    assert [path.read_bytes() for path in files] == before
    for _ in range(2):
        cli("report", folder, "--json", tmp_path / "report.json")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (RUN[:900].encode(), "cut short"),
        (RUN.encode("utf-16"), "found UTF-16"),
        (b"subject,process\n", "not JSON"),
        (b"[1, 2]", "not a result"),
        (b'{"schema": 1}', "not a result"),
        (json.dumps(dict.fromkeys(map(str, range(100_000)), 0)).encode(), "not a result"),
        (b"[" * 1_000_000, "nested more than 32 deep"),
        (RUN.replace("run/1", "run/2").encode(), "newer inferometer"),
        (RUN.replace("run/1", "train/1").encode(), "newer inferometer"),
        (RUN.replace('"median_ms"', '"middle_ms"').encode(), '"latency" lacks the field "median_ms"'),
        (RUN.replace("95148", '"many"').encode(), '"runs": expected a number, found text'),
        (
            (STORED_RESULTS / "compare_gate.json").read_bytes().replace(b'"baseline": 0', b'"baseline": 7'),
            "index 7, found 2 items",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, content, message):
    (tmp_path / "bad.json").write_bytes(content)
    error = refusal("report", STORED_RESULTS / "run.json", tmp_path / "bad.json")
    assert error.startswith(f"{tmp_path / 'bad.json'}: ")
    assert message in error


def test_slips(tmp_path):
    assert "expected the results" in refusal("report")
    assert "has no results" in refusal("report", tmp_path)
    assert "No such file" in refusal("report", tmp_path / "absent.json")
    assert "no effect" in refusal("report", STORED_RESULTS / "run.json", "--timeout", "1s")


def test_a_file_saved_on_windows_or_with_later_fields_reads_the_same(tmp_path):
    text = RUN.replace('"latency": {', '"later": [{}], "latency": {"mode_ms": 1,').replace("\n", "\r\n")
    (tmp_path / "run.json").write_bytes(text.encode("utf-8-sig"))
    assert cli("report", tmp_path / "run.json").stdout == cli("report", STORED_RESULTS / "run.json").stdout


@pytest.mark.unsanitized
def test_memory_does_not_grow_with_the_cases_of_a_check(tmp_path):
    def peak_kb(count):
        def repeat(record):
            record.update(cases=[record["cases"][0] | {"passed": False}] * count, total_cases=count, failed_cases=count)

        command = [PROGRAM, "report", changed("check", tmp_path / "check.json", repeat), "--csv", tmp_path / "csv"]
        # A fresh parent, because a child's peak starts from that of the process that forks it.
        probe = (
            "import resource as r, subprocess as s, sys; s.run(sys.argv[1:]); print(r.getrusage(r.RUSAGE_CHILDREN)[2])"
        )
        lines = subprocess.check_output([sys.executable, "-S", "-c", probe, *command], text=True).splitlines()
        assert f"  and {count - 20} more" in lines
        assert (tmp_path / "csv").read_text().count("\n") == count + 1
        return int(lines[-1])

    assert peak_kb(16_000) < peak_kb(1_000) + 5_000  # the larger file alone has 10 MB
