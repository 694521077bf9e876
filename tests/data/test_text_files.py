"""Tables, JSON and MindSpore's calibration text."""

import json

import numpy as np
import pytest

from data.probing import assert_same, counting, info

X = info("x", "float32", [2, 3])
VALUES = np.array([[1.5, -2, 3], [4, 0.25, 600]], "f4")


@pytest.mark.parametrize(
    "text",
    [
        "1.5,-2,3\n4,0.25,600\n",
        "\ufeff1.5,-2,3\r\n4,0.25,600\r\n",
        "1.5,-2,3\r4,0.25,600",
        "\n\n1.5, -2, 3,  \n\n,,\n+4,.25,6e2,\n\n",
        "1.5;-2;3\n4;0.25;600\n",
        "1,5;-2;3\n4;0,25;600\n",
        "1.5\t-2\t3\n  4   0.25 600 \n",
        '"a","b","c"\n"1.5","-2","3"\n"4","0.25","600"\n',
        "Measurements\n\nf1;f2;f3\n1.5;-2;3\n4;0.25;600\n",
        "# saved by numpy 2\n1.5 -2 3\n4 0.25 600\n",
        ",a,b,c\n0,1.5,-2,3\n1,4,0.25,600\n",
        ",0,1,2\n0,1.5,-2,3\n1,4,0.25,600\n",
        "Export, May\n\n1.5,-2,3\n4,0.25,600\n",
        "1.5,-2,3,4,0.25,600",
        "1.5\n-2\n3\n4\n0.25\n600\n",
        "0,1,2\n1.5,-2.0,3.0\n4.0,0.25,600.0\n",
        "0,1,2\n1.5,-2,3\n4,0.25,600\n",
        "0\n1.5\n-2\n3\n4\n0.25\n600\n",
        "\ta\tb\tc\n0\t1.5\t-2\t3\n1\t4\t0.25\t600\n",
        "\t0\t1\t2\n0\t1.5\t-2\t3\n1\t4\t0.25\t600\n",
        "\t1.5\t-2\t3\n\t4\t0.25\t600\n",
        "1.5,\t-2,\t3\n4,\t0.25,\t600\n",
        "1,5\t-2\t3\n4\t0,25\t600\n",
        '"1,5","-2","3"\n"4","0,25","600"\n',
        '"a;1","b,2","two\n3,4,5\n""lines"""\n1.5,-2,3\n4,0.25,600\n',
        "Results of 2024\n1.5,-2,3\n4,0.25,600\n",
        "Run,7\na,b,c\n1.5,-2,3\n4,0.25,600\n",
        '"a" "b" "c"\n"1" 1.5 -2 3\n"2" 4 0.25 600\n',
        '"a","b","c"\n"first",1.5,-2,3\n"second",4,0.25,600\n',
        " a b c\n0 1.5 -2 3\n1 4 0.25 600\n",
        "sep=;\n1.5;-2;3\n4;0.25;600\n",
        "Wert\n1,5\n-2\n3\n4\n0,25\n600\n",
    ],
)
def test_tables_as_people_save_them(probe, text):
    assert_same(probe.fed("float32", [2, 3], input=probe.file("x.csv", text)), VALUES)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1,2,3\n4,five,6\n", "line 2, value 2: expected a number, found 'five'"),
        ("1,2,3\n\n4,,6\n", "line 3, value 2: expected a number, found nothing"),
        ("1,2\n3\n4,5,6\n", "line 2: expected 2 values"),
        ("1,234;2;3\n4;5;6\n", "line 1: the comma in '1,234' could mark decimals or thousands"),
        ("1,2,3\n#N/A,0,0\n4,5,6\n", "line 2, value 1: expected a number, found '#N/A'"),
        ("1.5 -2 3 4\n0.25 600\n", "line 2: expected 4 values"),
        ("a,b,c\nNA,NA,NA\n1,2,3\n4,5,6\n", "line 2, value 1: expected a number, found 'NA'"),
        ("#DIV/0!,#DIV/0!,#DIV/0!\n1,2,3\n4,5,6\n", "line 1, value 1: expected a number"),
        ("1\t\t2\t3\n4\t5\t\t6\n", "line 1, value 2: expected a number, found nothing"),
        ("a,b,c\n1,5,2,5,3,5\n", "line 2: expected 3 values as the header has names, found 6"),
        ("1,2,3\n4,5,6\n\x1a", "line 3, value 1: expected a number"),
        ("1;2;1.200\n4;5;6\n", "line 1: the point in '1.200' could mark decimals or thousands"),
        ('x\n""\n1\n2\n3\n4\n5\n6\n', "line 2, value 1: expected a number, found nothing"),
        ("x\n\u22127\n1\n2\n3\n4\n5\n6\n", "line 2, value 1: expected a number"),
        ("\uff17\n1\n2\n3\n4\n5\n6\n", "line 1, value 1: expected a number"),
        ("a,b,c\n1.5,2.0,3.0\n,,\n4.0,5.0,6.0\n", "line 3: a row of empty cells could be missing values, or a gap"),
        ("a,b,c\n,,\n1.5,2.0,3.0\n4.0,5.0,6.0\n", "line 2: a row of empty cells"),
        ("1|2|3\n", "line 1: expected numbers"),
        ("\n \n", "found none"),
        ("1,2\n3,4\n5,6\n", "found 6 values in 3 rows of 2"),
        ("1,2,3,4,5", "expected f32[2,3] (6 values), found 5 values"),
        ("1,2,3\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_bad_tables(probe, text, cause):
    assert cause in probe.refusal(X, input=probe.file("x.csv", text))


def test_large_whole_numbers_are_exact(probe):
    assert probe.fed("int64", [1], input=probe.file("x.txt", str(2**62 + 1))).tolist() == [2**62 + 1]


def test_a_line_for_each_string(probe):
    assert probe.fed("string", [1, 2], input=probe.file("x.txt", "a, b\r\n12\r\n")).tolist() == [["a, b", "12"]]


@pytest.mark.parametrize(
    "document",
    [
        VALUES.tolist(),
        VALUES.ravel().tolist(),
        {"x": VALUES.tolist()},
        {"shape": [2, 3], "data": VALUES.ravel().tolist()},
        {"x": {"shape": [1, 2, 3], "type": "float", "raw": VALUES.ravel().tolist()}},
    ],
)
def test_json(probe, document):
    assert_same(probe.fed("float32", [2, 3], input=probe.file("x.json", json.dumps(document))), VALUES)


def test_json_of_other_types(probe):
    name = probe.file("x.json", json.dumps({"s": ["[" * 99, 'é"'], "b": [True, False], "n": 7}))
    fed = probe.load([info("s", "string", [2]), info("b", "bool", [2]), info("n", "int32", [])], input=name).fed
    assert {key: value.tolist() for key, value in fed.items()} == {"s": ["[" * 99, 'é"'], "b": [True, False], "n": 7}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param("[" * 5_000_000, "nested more than 34 deep", id="deep"),
        ("[[1,2,3],\n[4,5", "line 2"),
        ("[[1,2,3],[4,5]]", "after 3 values: expected a list of 3, found a list of 2"),
        ('[1,2,3,4,5,"6"]', "mixes"),
        ("[1,2,3,4,5,null]", "found null"),
        ('{"shape":[2,3],"data":[1]}', "takes 6 values, but there are 1"),
        ('{"shape":[4294967296,4294967296],"data":[1]}', "too many elements"),
        ('{"shape":[1],"dtype":"uint8","data":[256]}', "uint8 cannot hold"),
    ],
)
def test_bad_json(probe, text, cause):
    assert cause in probe.refusal(X, input=probe.file("x.json", text))


def test_calibration_text(probe):
    name = probe.file("model.out", "A 2 1 5 \r\n1 2 0 -4 0.5 \r\n\r\n7 1 2\n10 20\nwords 1 2\na b\nc\n")
    outputs = [info("A", "float32", [1, 5]), info("7", "int8", [2]), info("words", "string", [2])]
    expected = probe.load(X, outputs, expect=name).expected
    assert_same(expected["A"], np.array([[1, 2, 0, -4, 0.5]]))
    assert_same(expected["7"], np.array([10, 20]))
    assert expected["words"].tolist() == ["a b", "c"]


def test_a_numeric_name_starts_calibration_text_only_if_the_model_has_it(probe):
    name = probe.file("y.txt", "7 1 3\n0 1 2\n")
    assert_same(probe.load(X, [info("7", "float32", [3])], expect=name).expected["7"], counting(3, dtype="i8"))
    assert probe.load(X, [info("y", "float32", [2, 3])], expect=name).expected[""].shape == (2, 3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("A 1 3\n1 2\n", "line 2, the values of 'A': expected 3 values, found 2"),
        ("A 1 1\n1\nB 2 1\n1\n", "line 3: expected a name, a rank"),
        ("A 1 1\n1\nA 1 1\n2\n", "line 3: 'A' is given a second time"),
        ("A 2 99999999 99999999\n1\n", "found 1"),
    ],
)
def test_bad_calibration_text(probe, text, cause):
    assert cause in probe.refusal(X, [info("A", "float32", [3])], expect=probe.file("y.out", text))
