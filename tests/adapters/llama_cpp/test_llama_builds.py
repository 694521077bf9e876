"""Finding the plug-in for a build of llama.cpp, and refusing a build that would crash."""

import os
import shutil
from pathlib import Path

import pytest

from models import language
from support import QUICK, refusal, require_runtime, result, runtimes


@pytest.fixture
def root():
    require_runtime("llama-cpp")
    return Path(runtimes()["llama-cpp"]["library"]).parents[1]


@pytest.fixture
def copy(root, tmp_path):
    """The installed runtime, in a home of its own."""
    return shutil.copytree(root, tmp_path / "home/runtimes/llama-cpp", symlinks=True)


@pytest.fixture
def own_build(root, tmp_path):
    """It is laid out as a source tree after a build."""
    tree = tmp_path / "llama.cpp"
    shutil.copytree(root / "lib", tree / "build/bin", symlinks=True, ignore=shutil.ignore_patterns("inferometer*"))
    shutil.copytree(root / "include", tree / "include", ignore=shutil.ignore_patterns("gg*"))
    shutil.copytree(root / "include", tree / "ggml/include", ignore=shutil.ignore_patterns("llama*"))
    return tree


def run(model, *args, command=result, **env):
    prompt = model.parent / "prompt.json"
    prompt.write_text(str([language.PROMPT]))
    return command(
        "run", model, *QUICK, "--prompt", prompt, *args, env={"INFEROMETER_HOME": model.parent / "home"} | env
    )


def test_a_copied_home_works_unless_the_processor_lacks_its_instructions(model, copy):
    assert run(model)["generation"]["tokens"] == language.greedy(language.PROMPT, 32)
    with (copy / "instructions.txt").open("a") as instructions:
        instructions.write(" avx4096")
    message = run(model, command=refusal)
    assert "another processor: this one lacks avx4096. Build it again with: inferometer runtimes install" in message


def test_another_library_in_the_place_of_ours_is_refused(model, copy):
    with (copy / "lib/libllama.so").open("ab") as library:
        library.write(b"\0")
    assert "not the library that its plug-in was compiled for" in run(model, command=refusal)


def test_a_build_that_cannot_have_a_plug_in_is_refused(model, own_build):
    library = ("--library", own_build / "build/bin")
    assert "there is no absent++" in run(model, *library, command=refusal, CXX="absent++")
    shutil.rmtree(own_build / "include")
    assert "include/llama.h" in run(model, *library, command=refusal)


@pytest.mark.slow
def test_a_users_build_gets_one_plug_in_for_each_set_of_headers(model, own_build):
    library, files = ("--library", own_build / "build/bin"), sorted(own_build.rglob("*"))
    for compiler in (os.environ.get("CXX", "g++"), "absent++"):
        assert run(model, *library, CXX=compiler)["generation"]["tokens"] == language.greedy(language.PROMPT, 32)
    assert sorted(own_build.rglob("*")) == files

    header, opening = own_build / "include/llama.h", "struct llama_context_params {"
    header.write_text(header.read_text().replace(opening, opening + " uint64_t of_another_release;"))
    assert "is of another release" in run(model, *library, command=refusal)
