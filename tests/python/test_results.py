"""Results and exceptions, and that the annotations tell the truth about both."""

import html
import json
import pickle
import re
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
import pytest

import inferometer
import result_schemas
from inferometer._record import Record
from models import network, onnx_models

QUICK = {"runs": 2, "warmup": 0}


def assert_is(hint, value, where):
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        plain = [each for each in arguments if each is type(value)]
        assert_is(plain[0] if plain else arguments[0], value, where)
    elif origin is Literal:
        assert value in arguments, where
    elif origin is not None:
        assert isinstance(value, origin), where
        for item in value.values() if origin is dict else value:
            assert_is(arguments[-1], item, where)
    elif hint is not Any:
        assert type(value) is hint or (hint is float and type(value) is int), where
    if type(value) is hint and isinstance(value, Record):
        for name, field in get_type_hints(hint).items():
            assert_is(field, getattr(value, name), f"{where}.{name}")


def typed(result):
    result_schemas.validate(result.json)
    assert_is(type(result), result, type(result).__name__)
    return result


def test_every_annotated_field_is_in_a_schema():
    """An optional field under a wrong name would always be None."""
    schemas = "".join(path.read_text() for path in result_schemas.FOLDER.iterdir())
    records = [kind for kind in vars(inferometer.results).values() if isinstance(kind, type) and kind is not Record]
    for kind in records:
        for name, hint in get_type_hints(kind).items():
            assert NoneType not in get_args(hint) or f'"{name}":' in schemas, (kind, name)


def test_run(model):
    x = network.example_input(2)
    result = typed(inferometer.run(model, cases=x, expect=network.evaluate(x), processes=2, **QUICK))
    assert result and result.check.passed
    assert (result.latency.runs, [case.latency.runs for case in result.cases]) == (8, [4, 4])
    assert result.latency.median_ms == result.json["latency"]["median_ms"]
    assert result.warmup_runs == 0  # fields without an annotation are attributes too
    assert "tiny.onnx on onnxruntime" in str(result)
    assert pickle.loads(pickle.dumps(result)) == result


def test_inspect_and_runtimes(model):
    assert typed(inferometer.inspect(model)).inputs[0].shape == [None, 16]
    (runtime,) = typed(inferometer.runtimes("onnxruntime")).runtimes
    assert runtime.installed
    with pytest.raises(inferometer.UsageError, match="the runtimes to install"):
        inferometer.runtimes(install=True)


def test_a_failed_check_is_a_false_result(model):
    x = network.example_input()
    wrong = {"input": x, "expect": network.evaluate(x) + 1}
    result = typed(inferometer.check(model, **wrong))
    assert (bool(result), result.passed, result.exit_code) == (False, False, 1)
    assert result.outputs[0].max_abs_error == pytest.approx(1, abs=1e-4)

    result = inferometer.run(model, save_outputs=True, **wrong)
    assert not result and not result.check.passed
    np.testing.assert_allclose(result.saved_outputs[0]["y"], network.evaluate(x), atol=1e-5)
    with pytest.raises(AttributeError, match="nothing was timed"):
        _ = result.latency


def test_a_failed_gate_is_a_false_result(script):
    result = typed(inferometer.compare(script(), script(output_offset=1), gate=True, **QUICK))
    assert (bool(result), result.gate, result.entries[1].agreement.verdict) == (False, "fail", "differ")


def test_a_subject_that_fails_costs_only_its_entry(script):
    result = inferometer.compare(script(), script(), script(abort_on=1), **QUICK)
    assert (bool(result), result.exit_code) == (False, 3)
    assert [entry.error and entry.error.kind for entry in result.entries] == [None, None, "crash"]
    with pytest.raises(AttributeError, match="last words"):
        _ = result.entries[2].latency


def test_tune(model):
    result = typed(inferometer.tune(model, runtime="onnxruntime", threads=1, time="1s"))
    assert result.entries[result.best].agreement.verdict == "agree"


def test_profile(model):
    result = typed(inferometer.profile(model, f"{model}@optimization=off", runs=5))
    assert "MatMul" in [operator.type for operator in result.others[0].types]


def test_capacity(script):
    result = typed(inferometer.capacity(script(launch_ms=0.1), bound="p50=10s", time="1s"))
    assert result.steps


def test_rate(script):
    assert typed(inferometer.run(script(), rate=1000, **QUICK)).traffic.offered_per_s == 1000


def test_suite(model, tmp_path):
    jobs = "".join(f'[[job]]\ncommand = "inspect"\nmodel = "{name}"\n' for name in (model.name, "cut.onnx"))
    (tmp_path / "cut.onnx").write_bytes(model.read_bytes()[:100])
    (tmp_path / "suite.toml").write_text(jobs)
    result = typed(inferometer.suite(tmp_path / "suite.toml", out=tmp_path / "out"))
    assert (bool(result), [job.status for job in result.jobs]) == (False, ["done", "error"])
    assert json.loads((tmp_path / "out" / result.jobs[0].result).read_text())["format"] == "onnx"


def test_report_takes_results_and_files(model, tmp_path):
    first = inferometer.run(model, **QUICK)
    inferometer.run(model.rename(tmp_path / "other.onnx"), json=tmp_path / "second.json", **QUICK)
    assert typed(inferometer.report(first, tmp_path / "second.json", html=tmp_path / "page.html"))
    page = (tmp_path / "page.html").read_text()
    assert "tiny.onnx" in page and "other.onnx" in page


def test_each_kind_of_error_has_its_exception(model, script):
    for exception, subject, options, words in [
        (inferometer.UsageError, model, {"runs": 0}, "--runs: expected a whole number"),
        (inferometer.FileError, "absent.onnx", {}, "absent.onnx"),
        (inferometer.UnavailableError, model, {"device": "npu"}, "npu"),
        (inferometer.RuntimeCallError, script(fail_on=1), {}, "last words"),
        (inferometer.CrashError, script(abort_on=1), {}, "last words"),
        (inferometer.CallTimeoutError, script(hang_on=1), {"timeout": "300ms"}, "300 ms"),
    ]:
        with pytest.raises(exception, match=words) as caught:
            inferometer.run(subject, **options)
        assert isinstance(pickle.loads(pickle.dumps(caught.value)), inferometer.Error)


def test_a_file_that_fails_after_the_result_is_an_error(model):
    with pytest.raises(inferometer.FileError, match="/dev/full"):
        inferometer.run(model, samples="/dev/full", **QUICK)


def test_notices_are_logged_unless_quiet(tmp_path, caplog):
    model = onnx_models.embedding(tmp_path / "embedding.onnx")
    assert "open_size" in [notice.code for notice in inferometer.run(model, quiet=True, **QUICK).notices]
    assert caplog.messages == []
    result = inferometer.run(model, **QUICK)
    assert caplog.messages == [f"note: {notice.message}" for notice in result.notices]


def test_only_verbose_shows_what_the_runtime_prints(script, capfd):
    inferometer.run(script(chatter=1), quiet=True, **QUICK)
    assert capfd.readouterr() == ("", "")
    inferometer.run(script(chatter=1), verbose=True, **QUICK)
    assert "chatter" in capfd.readouterr().err


def test_every_part_is_also_a_plain_dict(model):
    histogram = inferometer.run(model, **QUICK).latency.histogram
    assert "counts" in histogram and histogram.get("counts") == histogram.counts
    assert json.loads(json.dumps([histogram])) == [dict(histogram)] == [histogram.json]
    option = inferometer.runtimes("onnxruntime").runtimes[0].options[0]
    assert option.values == option["values"], "the field hides the dict's method"


def test_a_comparison_without_a_gate_is_false_if_anything_is_worse(script):
    def compare(*subjects, **options):
        return inferometer.compare(*subjects, runs=3, processes=5, **options)

    quick, slow, wrong = script(), script(launch_ms=20, sleep=1), script(output_offset=1)
    worse = compare(quick, slow), compare(slow, wrong), compare(slow, quick, wrong)
    assert [(bool(result), result.exit_code) for result in worse] == [(False, 0)] * 3
    assert compare(slow, quick)
    assert compare(slow, wrong, ignore_output="all")


def test_a_failed_assert_shows_the_conclusion(script):
    result = inferometer.compare(script(), script(output_offset=1), runs=2, gate=True)
    assert repr(result) == f"Gate: fail. {result.conclusion}"
    with pytest.raises(AssertionError, match=r"assert Gate: fail\. The outputs of "):
        assert result


def test_a_notebook_shows_the_page(model):
    result = inferometer.run(model, runs=2, tag={"note": '"><b>', "build": 7})
    assert result.tags == {"note": '"><b>', "build": "7"}
    assert repr(result).startswith("tiny.onnx on onnxruntime takes ")
    page = html.unescape(re.fullmatch(r'<iframe [^<>]*srcdoc="([^"<>]*)"[^<>]*></iframe>', result._repr_html_())[1])
    assert page.startswith("<!DOCTYPE html>")
    assert "note=&quot;&gt;&lt;b&gt;" in page
