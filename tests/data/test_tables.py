"""A table keeps its shape, and gives the same values however it was saved."""

import csv
import io
import json
import random

import numpy as np
import pytest

from data.probing import assert_same, counting, info

ROWS = info("x", "float32", ["batch", 4])


def text_of(array):
    return "".join(",".join(f"{value:g}" for value in row) + "\n" for row in array)


def table(probe, *shape):
    return probe.file("x.csv", text_of(counting(*shape) + 7))


@pytest.mark.parametrize(
    ("saved", "declared", "fed"),
    [
        ((3, 4), ["batch", 4], (3, 4)),
        ((1, 12), ["batch", 3, 4], (1, 3, 4)),
        ((12, 1), ["batch", 3, 4], (1, 3, 4)),
        ((2, 12), ["batch", 3, 4], (2, 3, 4)),
        ((6, 4), [2, 3, 4], (2, 3, 4)),
        ((5, 1), [1, "n"], (1, 5)),
    ],
)
def test_rows_that_fit(probe, saved, declared, fed):
    assert_same(probe.fed("float32", declared, input=table(probe, *saved)), counting(*fed) + 7)


@pytest.mark.parametrize("option", ["input", "cases"])
@pytest.mark.parametrize("shape", [(8, 5), (4, 3), (1, 8), (8, 1), (2, 8)])
def test_a_table_is_not_poured_into_other_rows(probe, option, shape):
    message = probe.refusal(ROWS, **{option: table(probe, *shape)})
    assert f"takes rows of 4, and the table's width is {shape[1]}" in message


def test_cases_of_several_rows(probe):
    assert_same(
        probe.load(info("x", "float32", [1, 3, 4]), cases=table(probe, 6, 4)).fed["1/x"], counting(1, 3, 4) + 19
    )


@pytest.mark.parametrize(
    ("text", "declared"),
    [("Wert\n0,5\n0,25\n", [1, "n"]), ("0,5\n0,25\n", ["rows", "n"]), ("Wert\n0,5\n0,25\n", ["batch", 2])],
)
def test_commas_with_two_readings(probe, text, declared):
    message = probe.refusal(info("x", "float32", declared), input=probe.file("x.csv", text))
    assert "one column with decimal commas, or two columns" in message


@pytest.mark.parametrize(
    ("text", "declared", "values"),
    [
        ("Wert\n0,5\n0,25\n", ["batch", 1], [[0.5], [0.25]]),
        ("0,5\n0,05\n", [1, "n"], [[0.5, 0.05]]),
        ('"0,5"\n"0,25"\n', [1, "n"], [[0.5, 0.25]]),
        ("0,5\n0,25\n", ["batch", 2], [[0, 5], [0, 25]]),
        ("a,b\n0,5\n0,25\n", ["rows", "n"], [[0, 5], [0, 25]]),
    ],
)
def test_commas_with_one_reading(probe, text, declared, values):
    assert_same(probe.fed("float32", declared, input=probe.file("x.csv", text)), np.float32(values))


def test_the_numbered_header_of_pandas(probe):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 20))
    loaded = probe.load(
        info("x", "uint8", [1, 20]),
        cases=probe.file("x.csv", text_of([range(20), *pixels])),
        labels=probe.file("labels.csv", "0\n0\n2\n1\n"),
    )
    assert (loaded.fed["0/x"].tolist(), loaded.labels) == (pixels[:1].tolist(), [0, 2, 1])
    assert probe.load(ROWS, cases=probe.file("x.csv", "0,1,2,3\n0.5,1.0,2.0,3.5\n")).size == 1
    assert "could be values, or the header" in probe.refusal(ROWS, cases=probe.file("x.csv", "0,1,2,3\n5,3,8,1\n"))


@pytest.mark.parametrize("text", ["0,1,2,3\n4,5,6,7\n", "0,1,2,3\n0,1,2,3\n", "a,b,c,d\n0,1,2,3\n5,3,8,1\n"])
def test_a_first_row_that_counts_and_is_no_header(probe, text):
    assert probe.load(ROWS, cases=probe.file("x.csv", text)).size == 2


@pytest.mark.parametrize("save", [lambda numbers: ("x.csv", numbers), lambda numbers: ("x.json", f"[{numbers}]")])
def test_whole_numbers_for_a_quantised_tensor_mean_the_same_with_a_point(probe, save):
    x = info("x", "int8", [3], scales=[0.5], zeros=[0])
    for point in ("", ".0"):
        assert probe.load(x, input=probe.file(*save(f"1,2,100{point}"))).fed["x"].tolist() == [1, 2, 100]
        assert probe.load(x, [x], expect=probe.file(*save(f"1,2,100{point}"))).expected[""].dtype == np.int64
        both = probe.file(*save(f"1,2,3{point}"))
        assert "stored values of the quantised 'x' or real ones" in probe.refusal(x, input=both)
        assert probe.load(x, input=both, std=1).fed["x"].tolist() == [2, 4, 6]
    assert probe.load(x, input=probe.file(*save("1,2,3.5"))).fed["x"].tolist() == [2, 4, 7]


def saved_somehow(rows, draw):
    separator = draw.choice(",;\t")
    has_commas = draw.random() < 0.5
    cells = [[repr(value).replace(".", "," if has_commas else ".") for value in row] for row in rows]
    header = draw.choice([None, ["a", "b, 2", 'c "3"', "d;4"], ["0", "1", "2", "3"]])
    if header and draw.random() < 0.3:
        header, cells = ["", *header], [[str(index), *row] for index, row in enumerate(cells)]
    lines = [*draw.choice([[], [["Export of May"], []]]), *([header] if header else []), *cells]
    lines += draw.choice([[], [[]], [[""] * 4]])
    text = io.StringIO()
    quoting = csv.QUOTE_ALL if [""] * 4 not in lines else csv.QUOTE_MINIMAL
    csv.writer(text, delimiter=separator, lineterminator=draw.choice(["\n", "\r\n", "\r"]), quoting=quoting).writerows(
        lines
    )
    return draw.choice(["", "\ufeff"]) + text.getvalue()


def test_every_way_of_saving_gives_the_same_values(probe):
    draw = random.Random(0)
    for _ in range(150):
        rows = [[draw.randrange(-999, 999) / 4 for _ in range(4)] for _ in range(3)]
        text = saved_somehow(rows, draw)
        assert probe.fed("float32", ["batch", 4], input=probe.file("x.csv", text)).tolist() == rows, json.dumps(text)
