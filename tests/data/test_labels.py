"""Labels by name, by folder and by position, for a classifier that is always right."""

import csv
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from models import onnx_models
from support import PROGRAM, QUICK, cli, notice_codes, refusal, require_runtime, result

CLASSES = 12
LABELS = np.random.default_rng(0).permutation(np.arange(36) % CLASSES).tolist()
NAMES = [f"img{index}.npy" for index in range(len(LABELS))]


def classifier(path, background=0):
    """It names the class whose input is largest, after `background` classes that it never names."""
    x, y = onnx_models.tensor("x", "f4", [1, CLASSES]), onnx_models.tensor("y", "f4", [1, CLASSES + background])
    weights = {"w": np.eye(CLASSES, CLASSES + background, background, "f4")}
    return onnx_models.build(path, [onnx_models.node("MatMul", ["x", "w"], ["y"])], [x], [y], weights)


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    require_runtime("onnxruntime")
    monkeypatch.chdir(tmp_path)
    classifier("m.onnx")


def save_cases(names=NAMES):
    for name, label in zip(names, LABELS, strict=True):
        Path("cases", name).parent.mkdir(parents=True, exist_ok=True)
        np.save(Path("cases", name), np.eye(CLASSES, dtype="f4")[label])


def check(labels, *options, model="m.onnx"):
    return "check", model, "--cases", "cases", "--labels", labels, *options


def all_are_right(*args):
    return result(*args)["top1"] == {"correct": len(LABELS), "total": len(LABELS)}


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("file,label\n", "{name},{label}\n"),
        ("", "{name} {label}\n"),
        ("\ufeffValidation set 2024\r\n\r\nFile;Label\r\n", "{name};{label}.0\r\n"),
        ("", "{label}\t{name}\n"),
        ("", '"C:\\data, old\\{upper}","{label}"\n'),
        ("", "./val/{name} {label}\n"),
        ("id,label\n", "{stem},{label}\n"),
        (",file,width,label\n", "{index},{name},28,{label}\n"),
        (",label\n", "{name},{label}\n"),
    ],
)
def test_a_list_is_paired_by_name(header, row):
    save_cases()
    rows = [
        row.format(index=index, name=name, upper=name.upper(), stem=name[:-4], label=label)
        for index, (name, label) in enumerate([*zip(NAMES, LABELS, strict=True), ("absent.npy", 0)])
    ]
    Path("labels.csv").write_bytes((header + "".join(sorted(rows, reverse=True))).encode())
    assert all_are_right(*check("labels.csv"))


def test_names_with_blanks_and_commas_in_class_folders():
    names = [f"class {label}/a, b {index // CLASSES}-{index}.npy" for index, label in enumerate(LABELS)]
    save_cases(names)
    Path("labels.txt").write_text("".join(f"{name} {label}\n" for name, label in zip(names, LABELS, strict=True)))
    with Path("labels.csv").open("w", newline="") as file:
        csv.writer(file).writerows((Path(name).name, label) for name, label in zip(names, LABELS, strict=True))
    assert all_are_right(*check("labels.txt"))
    assert all_are_right(*check("labels.csv"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows[1:], "found none for 1 of 36: img0.npy"),
        (lambda rows: [*rows, "img3.npy,99"], "line 37: img3.npy has the label 99"),
        (lambda rows: [*rows[:5], "img5.npy,NA", *rows[6:]], "line 6: expected a class number, found 'NA'"),
        (lambda rows: [f"{name},cat" for name in NAMES], "Write classes as numbers"),
        (lambda rows: [f"{index},{name},cat" for index, name in enumerate(NAMES)], "Write classes as numbers"),
        (lambda rows: [",file,label", *(f"{i},{name},cat" for i, name in enumerate(NAMES))], "found 'cat'"),
    ],
)
def test_bad_lists(change, cause):
    save_cases()
    Path("labels.csv").write_text("\n".join(change([f"{n},{label}" for n, label in zip(NAMES, LABELS, strict=True)])))
    assert cause in refusal(*check("labels.csv"))


def test_the_index_of_a_shuffled_series_names_no_case():
    index = np.random.default_rng(1).permutation(len(LABELS))
    Path("labels.csv").write_text(
        ",label\n" + "".join(f"{i},{label}\n" for i, label in zip(index, LABELS, strict=True))
    )
    np.save("x.npy", np.eye(CLASSES)[LABELS])
    assert all_are_right("check", "m.onnx", "--cases", "x.npy", "--labels", "labels.csv")
    save_cases([f"{number}.npy" for number in range(len(LABELS))])
    assert "if the rows are taken in their order" in refusal(*check("labels.csv"))


def test_fewer_folders_than_classes_draw_a_notice():
    save_cases([f"{label:02}/{name}" for name, label in zip(NAMES, LABELS, strict=True)])
    assert "few_class_folders" not in notice_codes(result(*check("folders")))
    for name in ("10", "11"):
        shutil.rmtree(Path("cases", name))
    assert "few_class_folders" in notice_codes(result(*check("folders")))


@pytest.mark.parametrize("missing", [["01"], ["03", "04", "08"], ["00", "02", "03", "05", "06", "07", "11"]])
def test_missing_class_folders_give_no_accuracy(missing):
    save_cases([f"n{label:02}/{name}" for name, label in zip(NAMES, LABELS, strict=True)])
    for name in missing:
        shutil.rmtree(Path(f"cases/n{name}"))
    assert "Add an empty folder for each missing class" in refusal(*check("folders"))
    for name in missing:
        Path(f"cases/n{name}").mkdir()
    assert result(*check("folders"))["top1"]["correct"] == len(LABELS) - 3 * len(missing)


def test_a_model_that_confuses_whole_classes_keeps_its_accuracy():
    swapped = {0: 11, 11: 0, 3: 8, 8: 3, 4: 9, 9: 4}
    save_cases([f"{swapped.get(label, label):02}/{name}" for name, label in zip(NAMES, LABELS, strict=True)])
    assert result(*check("folders"))["top1"] == {"correct": 18, "total": 36}


def test_a_name_that_two_folders_have():
    save_cases([f"{index % 2}/{index // 2}.npy" for index in range(len(LABELS))])
    Path("labels.csv").write_text("0.npy,1\n1.npy,2\n")
    assert "could be 0/0.npy or 1/0.npy" in refusal(*check("labels.csv"))


@pytest.mark.parametrize("via", [(), ("--via", shlex.join(["env", f"PATH={PROGRAM.parent}", "INFEROMETER_HOME=far"]))])
def test_class_folders_in_the_order_of_sorted(via):
    classes = sorted(["Zebra", "apple", "n10", "n9", "été", *"bcdefgh"])
    save_cases([f"{classes[label]}/{'more/' * (index % 2)}{index}.npy" for index, label in enumerate(LABELS)])
    Path("cases/LICENSE.txt").write_text("Free to use.")
    assert all_are_right(*check("folders", *via))


def test_numbered_folders_that_are_not_in_the_order_of_sorted():
    save_cases([f"{label}/{name}" for name, label in zip(NAMES, LABELS, strict=True)])
    assert "36 of 36 cases would be right if the folders are in natural order" in refusal(*check("folders"))


def test_labels_by_position():
    save_cases()
    np.save("natural.npy", LABELS)
    np.save("sorted.npy", [LABELS[NAMES.index(name)] for name in sorted(NAMES)])
    assert all_are_right(*check("natural.npy"))
    assert "order of sorted(), which has 'img10.npy' before 'img9.npy'" in refusal(*check("sorted.npy"))
    assert "sorted()" in refusal("compare", "m.onnx", "m.onnx", *QUICK, *check("sorted.npy")[2:])


def test_an_offset_of_one():
    save_cases()
    np.save("labels.npy", LABELS)
    np.save("from_one.npy", np.add(LABELS, 1))
    model = classifier("background.onnx", background=1)
    assert "Give --label-offset 1" in refusal(*check("labels.npy", model=model))
    assert all_are_right(*check("labels.npy", "--label-offset", 1, model=model))
    assert "--label-offset -1" in refusal(*check("from_one.npy"))
    assert all_are_right(*check("from_one.npy", "--label-offset", -1))
    assert "without --labels" in refusal("run", "m.onnx", "--label-offset", 1)


def test_a_candidate_that_is_off_by_one_differs_and_has_no_accuracy():
    save_cases()
    np.save("labels.npy", LABELS)
    x, y = (onnx_models.tensor(name, "f4", [1, CLASSES]) for name in "xy")
    weights = {"w": np.eye(CLASSES, k=1, dtype="f4")}
    model = onnx_models.build("next.onnx", [onnx_models.node("MatMul", ["x", "w"], ["y"])], [x], [y], weights)
    record = result("compare", "m.onnx", model, *QUICK, *check("labels.npy")[2:], "--gate", code=1)
    assert "labels_in_doubt" in notice_codes(record)
    assert record["entries"][1]["agreement"].get("top1") is None


@pytest.mark.parametrize("seed", range(20))
def test_a_poor_model_still_gets_its_accuracy(seed):
    save_cases()
    draw = np.random.default_rng(seed)
    labels = np.where(draw.random(len(LABELS)) < seed / 30, LABELS, draw.integers(0, CLASSES, len(LABELS)))
    np.save("labels.npy", labels)
    assert result(*check("labels.npy"))["top1"]["correct"] == (labels == LABELS).sum()


@pytest.mark.parametrize("via", [(), ("--via", shlex.join(["env", f"PATH={PROGRAM.parent}", "INFEROMETER_HOME=far"]))])
@pytest.mark.parametrize("saved", ["saved", "saved.npz"])
def test_saved_cases_load_back_in_the_same_order(saved, via):
    names = [f"{'z é-'[index % 4]}{index * 7 % 36}" for index in range(len(LABELS))]
    np.savez("cases.npz", **{f"{n}/x": np.eye(CLASSES)[label] for n, label in zip(names, LABELS, strict=True)})
    np.save("labels.npy", LABELS)
    cli("check", "m.onnx", "--cases", "cases.npz", "--labels", "labels.npy", "--save-inputs", saved, *via)
    record = result("check", "m.onnx", "--cases", saved, "--labels", "labels.npy", *via)
    assert [case["name"] for case in record["cases"]] == names


@pytest.mark.parametrize("via", [(), ("--via", shlex.join(["env", f"PATH={PROGRAM.parent}", "INFEROMETER_HOME=far"]))])
def test_cases_of_an_earlier_save_are_not_mixed_in(via):
    def save(count):
        np.save("x.npy", np.eye(CLASSES)[:count])
        cli("run", "m.onnx", *QUICK, "--cases", "x.npy", "--save-inputs", "saved", *via)

    save(3)
    save(2)
    assert "the case '2' is not of the set that was last saved" in refusal("run", "m.onnx", "--cases", "saved")
    save(4)
    assert len(result("run", "m.onnx", *QUICK, "--cases", "saved")["cases"]) == 4


def test_the_page_lists_the_misclassified_files():
    save_cases()
    np.save("labels.npy", [(label + 5 * (index in (4, 31))) % CLASSES for index, label in enumerate(LABELS)])
    page = cli(*check("labels.npy", "--html", "-")).stdout
    assert [name for name in NAMES if name in page.partition("Misclassified")[2].partition("</table>")[0]] == [
        "img4.npy",
        "img31.npy",
    ]
