"""A function for each command. A model is a path, with any settings after it: "a.onnx@threads=2"."""
# `make generate` writes this file from the program's tables.

from __future__ import annotations

from typing import TYPE_CHECKING

from inferometer import options as takes
from inferometer import results
from inferometer._program import call
from inferometer.options import FilePath, Model

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run(model: Model, /, **options: Unpack[takes.RunOptions]) -> results.RunResult:
    """How fast is it? Load, first run, steady latency, memory."""
    return call("run", [model], options, takes.RunOptions, results.RunResult)


def inspect(model: Model, /, **options: Unpack[takes.InspectOptions]) -> results.InspectResult:
    """What is in this file, and which runtimes can run it?"""
    return call("inspect", [model], options, takes.InspectOptions, results.InspectResult)


def check(model: Model, /, **options: Unpack[takes.CheckOptions]) -> results.CheckResult:
    """Are the outputs right?"""
    return call("check", [model], options, takes.CheckOptions, results.CheckResult)


def compare(*models: Model, **options: Unpack[takes.CompareOptions]) -> results.CompareResult:
    """Which is faster, by how much, and do the outputs agree?"""
    return call("compare", models, options, takes.CompareOptions, results.CompareResult)


def tune(*models: Model, **options: Unpack[takes.TuneOptions]) -> results.TuneResult:
    """Which runtime and settings are fastest, or do the most, while the outputs still agree?"""
    return call("tune", models, options, takes.TuneOptions, results.TuneResult)


def profile(*models: Model, **options: Unpack[takes.ProfileOptions]) -> results.ProfileResult:
    """Which operators take the time?"""
    return call("profile", models, options, takes.ProfileOptions, results.ProfileResult)


def capacity(model: Model, /, **options: Unpack[takes.CapacityOptions]) -> results.CapacityResult:
    """What request rate holds a bound on the latency?"""
    return call("capacity", [model], options, takes.CapacityOptions, results.CapacityResult)


def suite(file: FilePath, /, **options: Unpack[takes.SuiteOptions]) -> results.SuiteResult:
    """Many jobs from a TOML file, here or on a cluster."""
    return call("suite", [file], options, takes.SuiteOptions, results.SuiteResult)


def report(*saved: FilePath | results.Result, **options: Unpack[takes.ReportOptions]) -> results.ReportResult:
    """Saved results as a table, as trends, or for a tracker."""
    return call("report", saved, options, takes.ReportOptions, results.ReportResult)


def runtimes(*names: str, install: bool = False, **options: Unpack[takes.RuntimesOptions]) -> results.RuntimesResult:
    """What is installed, with versions, devices and options."""
    return call(
        "runtimes", ["install", *names] if install else names, options, takes.RuntimesOptions, results.RuntimesResult
    )
