"""The pages, in a real browser. `visit` fails a test on any console message or request."""

import importlib
import json
import math
import re

import pytest

from layers.chains import dense_onnx, spoilt
from models import onnx_models
from support import QUICK, STORED_RESULTS, cli, network_runtimes, require_runtime

PHONE = {"viewport": {"width": 360, "height": 740}}
MS = {"ns": 1e-6, "µs": 1e-3, "ms": 1, "s": 1e3}


def column(page, heading):
    table = page.locator("table").first
    return table.locator(
        f"td:nth-child({table.locator('th').all_text_contents().index(heading) + 1})"
    ).all_text_contents()


def centre(element):
    return element.evaluate("each => { const box = each.getBoundingClientRect(); return box.x + box.width / 2; }")


def read_off(figure, mark):
    """The value under a mark, as a reader would find it: from where the axis' labels are drawn."""
    first, *_, last = figure.locator(".x-axis text").all()
    to, back = (math.log, math.exp) if "log scale" in figure.locator(".x-axis p").text_content() else (float, float)
    low, high = (to(float(label.text_content().replace("k", "e3"))) for label in (first, last))
    return back(low + (high - low) * (centre(mark) - centre(first)) / (centre(last) - centre(first)))


def fits_its_width(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_run(made, visit):
    page = visit(made / "run.html")
    assert page.locator("h1").text_content().startswith("tiny.onnx on onnxruntime takes ")
    assert page.locator("figure h2").all_text_contents() == ["Latency distribution", "Latency over time", "Starting up"]
    titles = page.locator(".x-axis p, .y-axis").all_text_contents()
    assert len(titles) == 5
    assert all(re.search(r" \((µs|ms|s|%|count)(, log scale)?\)$", title) for title in titles)
    assert json.loads((made / "run.json").read_text())["host"]["name"] in page.locator("header").text_content()


def test_marks_stand_at_their_values(visit, tmp_path):
    saved = STORED_RESULTS
    for name in ("run", "tune"):
        cli("report", saved / f"{name}.json", "--html", tmp_path / f"{name}.html")
    figure = visit(tmp_path / "run.html").locator("figure").first
    assert figure.locator(".x-axis p").text_content() == "Latency (µs)"
    assert read_off(figure, figure.locator(".canvas .marker line")) == pytest.approx(2.997, abs=0.01)

    figure = visit(tmp_path / "tune.html").locator("figure").first
    entries = json.loads((saved / "tune.json").read_text())["entries"]
    ratios = [entry["ratio"] for entry in entries if entry["stage"] == "confirmed"]
    assert [read_off(figure, dot) for dot in figure.locator("circle").all()] == pytest.approx(ratios, abs=0.001)


def test_layers_are_plotted_and_their_names_stay_text(visit, tmp_path):
    prefix = "<img src=x>"
    models = [dense_onnx(tmp_path / f"{i}.onnx", spoilt(1, i), prefix) for i in (0, 1)]
    cli("compare", *models, "--layers", *QUICK, "--html", tmp_path / "page.html")
    page = visit(tmp_path / "page.html", **PHONE)
    assert f"MatMul '{prefix}product1'" in page.locator("h1").text_content()
    figure = page.locator("figure", has_text="Error along the network")
    assert read_off(figure, figure.locator(".canvas .marker line")) == pytest.approx(4, abs=0.1)
    assert page.locator("td", has_text=f"{prefix}product0").count() == 1
    assert fits_its_width(page)


def test_a_comparison_of_all_runtimes(visit, tmp_path):
    subjects = []
    names = [name for name in network_runtimes() if name != "pytorch"]  # It would double the test's time.
    for name in names:
        require_runtime(name)
        (tmp_path / name).mkdir()
        adapter = importlib.import_module(f"adapters.{name.replace('-', '_')}.conformance")
        subjects.append(f"{adapter.tiny_model(tmp_path / name)}@runtime={name}")
    record = cli("compare", *subjects, *QUICK, "--html", tmp_path / "page.html", "--json", "-").json
    page = visit(tmp_path / "page.html")
    assert page.locator("h1").text_content() == record["conclusion"]
    assert column(page, "runtime") == names
    figure = page.locator("figure").first
    ratios = [entry["ratio"] for entry in record["entries"]]
    assert len(ratios) == len(names)
    assert [read_off(figure, dot) for dot in figure.locator("circle").all()] == pytest.approx(ratios, rel=0.05)
    assert fits_its_width(visit(tmp_path / "page.html", **PHONE))


def test_a_suites_table_sorts_by_value_and_leads_to_each_result(suite, visit):
    page = visit(suite.parent / "live.html")
    assert page.locator("h1").text_content() == "4 of 5 jobs are done; 1 ended in an error."
    heading = page.locator("table").first.get_by_role("button", name="median")
    for descending in (False, True):
        heading.press("Enter")
        *cells, last = column(page, "median")
        times = [float(number) * MS[unit] for number, unit in map(str.split, cells)]
        assert len({cell.split()[1] for cell in cells}) > 1, "the order of the texts would be another"
        assert (times, last) == (sorted(times, reverse=descending), "")
        assert heading.locator("..").get_attribute("aria-sort") == ("descending" if descending else "ascending")

    page.locator("table").first.get_by_role("button", name="result").click()
    names = column(page, "result")
    assert names == sorted(names, key=lambda name: re.sub(r"\d+", lambda number: number[0].zfill(9), name))
    link = page.locator("table a").first
    link.click()
    assert page.locator("details[open] > summary").text_content().startswith(link.text_content())


def test_the_other_pages_open_on_a_phone_in_the_dark(made, visit, tmp_path):
    cli("report", *made.glob("*.json"), "--html", tmp_path / "all.html")
    page = visit(tmp_path / "all.html", color_scheme="dark", **PHONE)
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert fits_its_width(page)
    assert {"Time by type of operator", "Latency against rate"} <= set(
        page.locator("figure :is(h3, h4)").all_text_contents()
    )
    assert "bound, 10.0 s" in page.locator(".legend li").all_text_contents()
    paper, ink = page.evaluate(
        "[getComputedStyle(document.body).backgroundColor, getComputedStyle(document.body).color]"
    )
    assert max(map(int, re.findall(r"\d+", paper))) < 60 < 200 < min(map(int, re.findall(r"\d+", ink)))


def test_names_stay_text(visit, tmp_path):
    name = "</script></title><img src=x onerror=console.error(1)>\"'&amp;"
    x, y = (onnx_models.tensor(each, "f4", [1]) for each in (name, "y"))
    model = tmp_path / (name + ".onnx")
    model.parent.mkdir(parents=True)
    onnx_models.build(model, [onnx_models.node("Relu", [name], ["y"], name=name)], [x], [y])
    cli("profile", model, model, "--runs", 2, "--json", tmp_path / "profile.json", "--html", tmp_path / "profile.html")
    cli("compare", model, model, *QUICK, "--json", model.with_suffix(".json"))
    cli("report", tmp_path / "profile.json", model.with_suffix(".json"), "--html", tmp_path / "both.html")
    for file in ("profile.html", "both.html"):
        page = visit(tmp_path / file)
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        assert name in page.locator("td").all_text_contents()
