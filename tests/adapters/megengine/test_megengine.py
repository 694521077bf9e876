import subprocess

import numpy as np
import pytest

from adapters.megengine.conformance import ONEDNN_WORKS
from conformance.driver import Driver, SessionError
from models import network
from models.megengine.make import FOLDER, IMAGE, PAIR_CASES, PAIR_TOLERANCE, evaluate_convolution, evaluate_pair
from support import QUICK, cli, infer, notice_codes, refusal, require_runtime, result, runtimes

X = network.example_input()
CHECKED = ["pair_cases.mge", "pair_cases_mgbc.mge", "pair_cases_half.mge"]


@pytest.fixture(autouse=True)
def _installed():
    require_runtime("megengine")


def test_the_older_format_runs(tmp_path):
    outputs, record = infer(tmp_path, FOLDER / "tiny_mgbc.mge", {"x": X})
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=1e-5)
    assert record["subject"]["runtime"]["version"].startswith("1.13.")


@pytest.mark.parametrize("name", CHECKED)
@pytest.mark.parametrize("level", ["0", "2"])
def test_a_checked_model_computes_its_outputs_in_silence(name, level):
    """The driver's replies share stdout with the runtime, so a printed check would break them."""
    z, a = np.float32([[5, 6, 7]]), np.float32([[2, 4, 8]])
    with Driver() as driver:
        session = driver.open(FOLDER / name, options={"record": level})
        assert [each["name"] for each in session.describe()["inputs"]] == ["a", "z"]
        session.infer(a, z)
        session.run(times=2)
        for output, expected in evaluate_pair(z, a).items():
            np.testing.assert_array_equal(session.output(output), expected)


@pytest.mark.parametrize("name", [*CHECKED, "pair_inputs_only.mge"])
def test_every_case_is_timed(name):
    cases = result("run", FOLDER / name, *QUICK)["cases"]
    assert [case["latency"]["runs"] for case in cases] == [2] * len(PAIR_CASES)


def test_an_output_whose_size_depends_on_the_data():
    with Driver() as driver:
        session = driver.open(FOLDER / "positives.mge")
        for x in np.float32([[1, -2, 3, 4], [-1, -2, -3, -4], [-1, 2, -3, -4]]):
            np.testing.assert_array_equal(session.infer(x), x[x > 0] * 2, strict=True)


@pytest.mark.parametrize("name", CHECKED)
def test_the_stored_cases_pass_their_check(name):
    cases = result("check", FOLDER / name)["cases"]
    assert [case["passed"] for case in cases] == [True] * len(PAIR_CASES)
    assert [output["name"] for output in cases[0]["outputs"]] == ["quotient", "difference"]


@pytest.mark.parametrize("name", CHECKED[:2])
@pytest.mark.parametrize(("factor", "passes"), [(0.5, True), (2, False)])
def test_a_changed_expected_value_is_judged_by_the_stored_tolerance(tmp_path, name, factor, passes):
    right = evaluate_pair(**PAIR_CASES[1])["difference"]
    changed = right.copy()
    changed[0, 1] *= 1 + factor * PAIR_TOLERANCE
    (tmp_path / name).write_bytes((FOLDER / name).read_bytes().replace(right.tobytes(), changed.tobytes()))
    cases = result("check", tmp_path / name, code=0 if passes else 1)["cases"]
    assert [case["passed"] for case in cases] == [True, passes]
    assert cases[1]["outputs"][1]["max_abs_error"] == pytest.approx(changed[0, 1] - right[0, 1])


def test_a_session_survives_a_shape_that_the_model_cannot_take():
    with Driver() as driver:
        session = driver.open(FOLDER / "tiny.mge")
        with pytest.raises(SessionError, match=r"(?s)^runtime: .*these input shapes.*shape mismatch") as error:
            session.infer(X[:, :15])
        assert "backtrace" not in str(error.value)
        np.testing.assert_allclose(session.infer(X), network.evaluate(X), atol=1e-5)


def test_sessions_with_worker_threads_do_not_share_them():
    with Driver() as driver:
        counts = []
        for _ in range(2):
            driver.open(FOLDER / "tiny.mge", options={"in_place": "off"}).infer(X)
            counts.append(driver.thread_count())
        assert counts[1] == counts[0] + 1


def test_the_cache_is_reused_extended_and_rebuilt(tmp_path):
    def run(image=IMAGE):
        settings = ("--cache", tmp_path / "cache", "--shape", "x".join(map(str, image.shape)))
        outputs, record = infer(tmp_path, FOLDER / "convolution.mge", {"x": image}, *settings)
        np.testing.assert_allclose(outputs["y"], evaluate_convolution(image), atol=1e-4)
        return record["subject"]["cache"]["hit"], "cache_rebuilt" in notice_codes(record)

    assert run() == (False, False)
    (file,) = (tmp_path / "cache").glob("[!.]*")
    content = file.read_bytes()
    assert run() == (True, False)
    assert file.read_bytes() == content
    assert run(IMAGE[:, :, :8].copy()) == (False, False)
    assert run() == (True, False)
    for damaged in (b"", content[:-1], b"\x01\0\0\0\x00\x02\0\0" + bytes(516)):
        file.write_bytes(damaged)
        assert run() == (False, True)
    assert run() == (True, False)


def test_sessions_that_live_at_once_need_the_same_cache(tmp_path):
    with Driver() as driver:
        first = driver.open(FOLDER / "tiny.mge", cache=tmp_path / "one")
        second = driver.open(FOLDER / "convolution.mge", cache=tmp_path / "one")
        with pytest.raises(SessionError, match=r"^usage: .*one cache per process"):
            driver.open(FOLDER / "tiny.mge", cache=tmp_path / "two")
        first.close()
        second.close()
        driver.open(FOLDER / "tiny.mge", cache=tmp_path / "two").infer(X)
    assert len(list((tmp_path / "two").glob("[!.]*"))) == 1


def test_doubtful_layouts_are_marked_or_refused():
    args = ("run", FOLDER / "convolution.mge", *QUICK, "--option")
    if ONEDNN_WORKS:
        assert "layout_may_be_wrong" in notice_codes(result(*args, "layout=global"))
    else:
        assert "oneDNN" in refusal(*args, "layout=global")
    assert "made for CUDA" in refusal(*args, "layout=nchw4")


def test_a_model_that_is_tied_to_a_device_is_not_moved_in_silence(tmp_path):
    model = tmp_path / "tied.mge"
    model.write_bytes((FOLDER / "tiny.mge").read_bytes().replace(b"xpux", b"cpu0"))
    cli("run", model, *QUICK)
    for setting in (("--threads", "2"), ("--device", "cuda")):
        assert "ties input 'x' to the device 'cpu0" in refusal("run", model, *QUICK, *setting)


def test_cuda_refuses_what_it_lacks():
    args = ("run", FOLDER / "tiny.mge", *QUICK, "--device", "cuda:63")
    assert "there is no cuda:63" in refusal(*args)
    assert "only to --device cpu" in refusal(*args, "--option", "record=1")
    assert "for operators on the CPU" in refusal(*args, "--threads", "2")


@pytest.mark.gpu
def test_cuda_gives_the_right_values(tmp_path):
    if "cuda" not in runtimes()["megengine"]["devices"]:
        pytest.skip("MegEngine finds no CUDA device")
    outputs, _ = infer(tmp_path, FOLDER / "tiny.mge", {"x": X}, "--device", "cuda")
    np.testing.assert_allclose(outputs["y"], network.evaluate(X), atol=1e-4)


def test_another_version_is_refused(tmp_path):
    (tmp_path / "old.c").write_text("int LITE_get_version(int* a, int* b, int* c) { *a = 1; *b = 8; return *c = 0; }\n")
    subprocess.run(["cc", "-shared", "-fPIC", tmp_path / "old.c", "-o", tmp_path / "old.so"], check=True)
    assert "found 1.8.0" in refusal("run", FOLDER / "tiny.mge", *QUICK, "--library", tmp_path / "old.so")
