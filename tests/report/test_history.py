"""Trends over a folder of results, and exports for trackers. The results are a real one with other figures put in."""

import json

import jsonschema
import pytest

from models import onnx_models
from support import QUICK, cli, notice_codes, refusal, result

PHONE = {"viewport": {"width": 360, "height": 740}}
NUMBERS = {"type": "object", "additionalProperties": {"type": "number"}, "required": ["value"]}
MEASURES = {"type": "object", "additionalProperties": NUMBERS, "propertyNames": {"pattern": "^[a-z0-9-]{1,64}$"}}
VARIANTS = {"type": "array", "items": {"required": ["measures"], "properties": {"measures": MEASURES}}}
NAMES = {"type": "object", "propertyNames": {"minLength": 1, "maxLength": 1024}}


@pytest.fixture
def save(made, tmp_path):
    """Adds a result to the folder `history`, a day after the last."""
    (tmp_path / "history").mkdir()

    def add(median, name=None, source="run", change=lambda record: None, **tags):
        record = json.loads((made / f"{source}.json").read_text())
        day = len(list(tmp_path.glob("history/**/*.json"))) + 1
        record |= {"started": f"2026-03-{day:02}T09:30:00Z", "tags": tags}
        timed = record["entries"][1] if source == "compare" else record
        timed["latency"] |= {"median_ms": median, "median_interval_ms": [median - 1, median + 1]}
        change(record)
        # The names sort against the order of time.
        path = tmp_path / "history" / (name or f"{99 - day}.json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(record))

    return add


def report(folder, *options):
    return cli("report", "history", *options, cwd=folder).stdout


def trend_rows(text):
    return [line for line in text.splitlines() if "  median  " in line and "runtime  " not in line]


def test_the_headline_gives_figures_and_no_verdict(save, tmp_path):
    for median, commit in ((5, "c3"), (9, "a1"), (7, "b2")):
        save(median, commit=commit)
    text = report(tmp_path)
    headline = (
        "tiny.onnx on onnxruntime has a median of 7.00 ms at commit b2, and of 5.00 ms to 9.00 ms over 3 results."
    )
    assert text.splitlines()[0] == headline
    assert not any(word in text for word in ("slower", "faster", "regress"))
    assert "7.00 ms in its latest result, and" in report(tmp_path, "--over", "time")


def test_dots_and_intervals_stand_at_their_values(save, tmp_path, visit):
    for median, epoch in ((5, "10"), (9, "2"), (7, "1")):
        save(median, note="<img src=x>", epoch=epoch)
    report(tmp_path, "--html", "page.html")
    page = visit(tmp_path / "page.html", **PHONE)
    figure = page.locator("figure").first
    assert sorted(figure.locator(".x-axis text").all_text_contents(), key=int) == ["1", "2", "10"]
    ticks = {
        float(tick.text_content()): float(tick.get_attribute("y")[:-1]) for tick in figure.locator(".canvas text").all()
    }

    def values(selector, attribute):
        marks = figure.locator(selector).all()
        return [
            6 + (ticks[6] - float(mark.get_attribute(attribute)[:-1])) / (ticks[6] - ticks[8]) * 2 for mark in marks
        ]

    assert values("circle", "cy") == pytest.approx([7, 9, 5], abs=0.01)
    assert values(".ranges line", "y1") + values(".ranges line", "y2") == pytest.approx([6, 8, 4, 8, 10, 6], abs=0.01)
    assert page.locator(".tags").first.locator("li").all_text_contents() == ["note=<img src=x>", "epoch=1"]
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@pytest.mark.parametrize(
    "change",
    [
        lambda record: record["inputs"][0].update(shape=[1, 48]),
        lambda record: record["host"].update(name="another"),
        lambda record: record["host"].update(cpu_model="another"),
        lambda record: record["subject"]["settings"]["threads"].update(effective=2),
        lambda record: record["subject"]["settings"]["optimization"].update(requested="off"),
        lambda record: record.update(work={"pause": "20ms"}),
        lambda record: record["subject"]["runtime"].update(name="onnx"),
        lambda record: record["latency"].update(timed="end-to-end"),
    ],
)
def test_other_work_or_another_machine_is_another_subject(save, tmp_path, change):
    save(5)
    save(8, change=change)
    text = report(tmp_path)
    assert text.startswith("No subject was measured twice alike. The medians run from 5.00 ms for ")
    save(6)
    save(9, change=change)
    assert [row.split()[-8::2] for row in trend_rows(report(tmp_path))] == [["5.00", "6.00"] * 2, ["8.00", "9.00"] * 2]


def test_models_of_one_name_and_other_data_stay_apart(tmp_path):
    (tmp_path / "history").mkdir()
    for index, (folder, data) in enumerate(("ax", "bx", "by", "by")):
        (tmp_path / folder).mkdir(exist_ok=True)
        onnx_models.add_one(tmp_path / folder / "m.onnx")
        (tmp_path / f"{data}.csv").write_text("x\n1\n2\n")
        options = ("--vary", "spinning=on,off", "--cases", f"{data}.csv", *QUICK)
        cli("compare", f"{folder}/m.onnx", *options, "--json", f"history/{index}.json", cwd=tmp_path)
    assert [row.split(" on ")[0].strip() for row in trend_rows(report(tmp_path))] == [
        "b/m.onnx@spinning=off",
        "b/m.onnx@spinning=on",
    ]
    assert len(json.loads(report(tmp_path, "--export", "bencher"))) == 6


def test_two_spellings_of_a_path_are_one_trend(tmp_path):
    (tmp_path / "history").mkdir()
    onnx_models.add_one(tmp_path / "m.onnx")
    for index, spelling in enumerate(("m.onnx", "./m.onnx")):
        cli("run", spelling, *QUICK, "--json", f"history/{index}.json", cwd=tmp_path)
    assert "over 2 results" in report(tmp_path)


def test_an_upgrade_keeps_a_benchmarks_name(save, tmp_path):
    save(5)
    save(6, change=lambda record: record["subject"]["runtime"].update(version="1.2.3"))
    exported = json.loads(report(tmp_path, "--export", "bencher-v0"))
    assert {name: each["latency"]["value"] for name, each in exported.items()} == {
        "tiny.onnx on onnxruntime, 1x16": 6e6
    }


def test_a_tag_names_machines_that_come_and_go(save, tmp_path):
    for name in "ab":
        save(5, host="runner", change=lambda record, name=name: record["host"].update(name=name))
    assert len(trend_rows(report(tmp_path))) == 1


def test_versions_are_shown_where_they_differ(save, tmp_path):
    save(5)
    assert "onnxruntime 1." not in report(tmp_path, "history")
    save(6, change=lambda record: record["subject"]["runtime"].update(version="1.2.3"))
    assert "onnxruntime 1.2.3" in report(tmp_path)


def test_gates_against_changing_commits_are_one_trend_with_its_ratio(save, tmp_path, visit):
    for commit in ("a1", "b2"):
        save(
            5,
            source="compare",
            change=lambda r, commit=commit: r["entries"][0]["subject"].update(label=f"git:{commit}:m"),
        )
    assert "times its baseline's time" in report(tmp_path, "--html", "page.html").splitlines()[0]
    assert visit(tmp_path / "page.html").locator("figure h3").all_text_contents()[:2] == ["Median", "Ratio"]


def test_a_folder_as_it_really_is(save, tmp_path):
    save(5, "monday/RESULT.JSON")
    save(6, "tuesday/result.json")
    (tmp_path / "history/settings.json").write_text("{}")
    (tmp_path / "history/cut.json").write_text((tmp_path / "history/tuesday/result.json").read_text()[:300])
    report(tmp_path, "--json", "history/report.json")
    record = result("report", "history", cwd=tmp_path)
    assert [(row["status"], row["median_ms"]) for row in record["rows"]] == [
        ("missing", None),
        ("done", 5),
        ("done", 6),
    ]
    assert notice_codes(record) == {"not_a_result"}
    assert "no measured result has that tag" in refusal("report", "history", "--over", "commit", cwd=tmp_path)


def test_bencher(save, tmp_path):
    save(5)
    save(7)
    save(3, source="compare", change=lambda record: record["entries"][1].update(ratio=1.5, ratio_interval=[1.4, 1.7]))
    save(4, change=lambda record: record["subject"].update(label="é" * 600))
    old, new = (json.loads(report(tmp_path, "--export", tracker)) for tracker in ("bencher-v0", "bencher"))
    jsonschema.validate(old, NAMES | {"additionalProperties": MEASURES})
    jsonschema.validate(new, NAMES | {"additionalProperties": VARIANTS})
    assert max(len(name.encode()) for name in new) <= 1024
    assert {name: variants[0]["measures"] for name, variants in new.items()} == old
    assert old["tiny.onnx on onnxruntime, 1x16"]["latency"] == {"value": 7e6, "lower_value": 6e6, "upper_value": 8e6}
    ratios = [measures["ratio"] for measures in old.values() if "ratio" in measures]
    assert ratios == [{"value": 1.5, "lower_value": 1.4, "upper_value": 1.7}]


def test_github_action_benchmark(save, tmp_path):
    save(7, commit="a1")
    save(3, source="compare", change=lambda record: record["entries"][1].update(ratio=1.5, ratio_interval=[1.4, 1.7]))
    entries = json.loads(report(tmp_path, "--export", "github-action-benchmark"))
    by_name = {entry["name"]: entry for entry in entries}
    assert len(by_name) == len(entries)
    median = by_name["tiny.onnx on onnxruntime, 1x16: median"]
    assert (median["value"], median["unit"], median["range"], median["extra"][:10]) == (7, "ms", "± 1", "commit=a1\n")
    assert [(each["value"], each["range"]) for name, each in by_name.items() if name.endswith("ratio")] == [
        (1.5, "± 0.2")
    ]
    # The action takes a rise in any entry for a regression.
    assert {entry["unit"] for entry in entries} == {"ms", "MB", "x"}


def test_an_order_of_trends_is_refused_where_only_an_export_is_written(made, tmp_path):
    arguments = "report", made / "run.json", "--export", "bencher", "--over", "time"
    assert "Leave out --over" in cli(*arguments, code=2).stderr
    assert json.loads(cli(*arguments, "--html", tmp_path / "trends.html").stdout)


def test_exports_that_cannot_be_made(made):
    assert "no figure" in cli("report", made / "inspect.json", "--export", "bencher", code=2).stderr
    assert "both name stdout" in cli("report", made / "run.json", "--export", "bencher", "--csv", "-", code=2).stderr


def test_tags_reach_errors_and_the_jobs_of_a_suite(tmp_path):
    assert result("run", "absent.onnx", "--tag", "b=1", "--tag", "a=x=y", code=2)["tags"] == {"b": "1", "a": "x=y"}
    onnx_models.add_one(tmp_path / "m.onnx")
    (tmp_path / "jobs.toml").write_text('[[job]]\nname = "m"\nmodel = "m.onnx"\nruns = 2\ntag.board = "pi"\n')
    for commit in ("a1", "b2"):
        cli("suite", "jobs.toml", "--out", f"history/{commit}", "--tag", f"commit={commit}", cwd=tmp_path)
    assert json.loads((tmp_path / "history/b2/m.json").read_text())["tags"] == {"board": "pi", "commit": "b2"}
    assert " at commit b2, " in report(tmp_path).splitlines()[0]


def test_a_sweep_draws_time_against_size_under_one_line(tmp_path, visit):
    sizes = ("--vary", "batch=64,1,8", "--vary", "optimization=all,off")
    record = result("compare", onnx_models.tiny(tmp_path / "m.onnx"), *sizes, *QUICK, "--html", tmp_path / "page.html")
    assert record["conclusion"].endswith(
        " at 64; m.onnx@optimization=off is too close to tell at every size, and the outputs agree."
    )
    figure = visit(tmp_path / "page.html").locator("figure").first
    assert figure.locator("h2, .x-axis p").all_text_contents() == ["Time against batch", "batch (log scale)"]
    assert figure.locator(".legend li").all_text_contents() == ["m.onnx@optimization=all", "m.onnx@optimization=off"]
    across = [float(dot.get_attribute("cx")[:-1]) for dot in figure.locator(".canvas .second circle").all()]
    assert across[1] == pytest.approx((across[0] + across[2]) / 2, abs=0.01)
