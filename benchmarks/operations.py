"""Benchmark the other public operations, and how time and memory scale with the job size."""

import subprocess
import sys
import tempfile
import tracemalloc
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from pathlib import Path

import nbformat
import numpy as np

import course_lib as cl
from benchmarks.simulation import LOSSES, make_neighbors
from benchmarks.timing import format_duration, report_metric, time_interleaved
from course_lib import practice
from course_lib.demos import theorem
from course_lib.editions.site.export import export_site
from course_lib.editions.worksheets.export import write_worksheets
from course_lib.lab import study
from course_lib.practice.lessons import definition, sampling
from tests.editions.own_course import create_week_one

DEFAULT_SIZES = {"n": 50, "d": 2, "T": 200, "trials": 2000}


def make_simulation_job(n, d, T, trials, loss=LOSSES[2], **options):
    etas = cl.constant_steps(0.1, T)
    return partial(cl.simulate_runs, loss, make_neighbors(n, d), etas, trials=trials, **options)


def measure_peak_memory(job):
    tracemalloc.start()
    job()
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak_bytes


def apply_user_update(loss, z, w, eta, C):
    a, y = z
    return w + eta * y * a * (y * (a @ w) < 1)


@cl.batched
def apply_batched_user_update(loss, z, w, eta, C):
    a, y = z
    return w + (eta * y * (y * np.einsum("ij,ij->i", a, w) < 1))[:, None] * a


class LogCosh(cl.Loss):
    def phi(self, p, y):
        return np.logaddexp(p - y, y - p)

    def slope(self, p, y):
        return np.tanh(p - y)


class EpsilonInsensitive(cl.Loss):
    def phi(self, p, y):
        return np.maximum(np.abs(p - y) - 0.1, 0)

    def slope(self, p, y):
        return np.sign(p - y) * (np.abs(p - y) > 0.1)


def make_training_job(run_count, n, d, epoch_count, eta=0.1, **options):
    members, etas = np.tile(np.arange(n), (run_count, 1)), cl.constant_steps(eta, epoch_count * n)
    arguments = cl.Squared(), make_neighbors(n, d).S, members, etas
    return partial(cl.train_many, *arguments, keep_paths=False, **options)


def benchmark_export_scaling():
    """Report the time to export a notebook of 1, 100 and 1,000 cells, half of them code."""
    with tempfile.TemporaryDirectory() as directory:
        for cell_count in (1, 100, 1000):
            cells = [
                nbformat.v4.new_markdown_cell(f"Step {index} has $x_{{{index}}} = {index}^2$.")
                if index % 2
                else nbformat.v4.new_code_cell(f"x_{index} = {index} ** 2\nprint(x_{index})")
                for index in range(cell_count)
            ]
            path = Path(directory, f"cells_{cell_count}.ipynb")
            nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
            for edition, live in (("reading", False), ("live", True)):
                job = partial(
                    export_site, Path(directory, f"{edition}-{cell_count}"), [path], live=live
                )
                with redirect_stdout(None):
                    (seconds,) = time_interleaved(job, round_count=3)
                report_metric(
                    f"export the {edition} site, cells: {cell_count:,}", seconds, unit=" s"
                )


def main():
    default_job = make_simulation_job(**DEFAULT_SIZES)
    variants = {repr(loss): {"loss": loss} for loss in LOSSES} | {
        "Reshuffling()": {"sampler": cl.Reshuffling()},
        "Weighted(p)": {"sampler": cl.Weighted(np.arange(1, 51) / 1275)},
        "subgradient_step": {"update": cl.subgradient_step},
        "Ball(1)": {"C": cl.Ball(1)},
        "Box(-1, 1)": {"C": cl.Box(-1, 1)},
        "a learner's own update": {"update": apply_user_update},
        "the same, batched": {"update": apply_batched_user_update},
        "a learner's own loss": {"loss": LogCosh()},
        "an own loss with a kink": {"loss": EpsilonInsensitive()},
        "Squared()": {"loss": cl.Squared()},
        "decay=0.1": {"decay": 0.1},
        "batch=8": {"batch": 8},
        "average=True": {"average": True},
    }
    for name, options in variants.items():
        variant_seconds, default_seconds = time_interleaved(
            make_simulation_job(**DEFAULT_SIZES, **options), default_job, round_count=3
        )
        target = 25 if "own loss" in name else None
        report_metric(
            f"{name}, against the hinge default",
            variant_seconds / default_seconds,
            format_duration(variant_seconds),
            at_most=target,
        )
    for name, value in DEFAULT_SIZES.items():
        scaled_job = make_simulation_job(**DEFAULT_SIZES | {name: 10 * value})
        scaled_seconds, default_seconds = time_interleaved(scaled_job, default_job, round_count=5)
        memory_ratio = measure_peak_memory(scaled_job) / measure_peak_memory(default_job)
        report_metric(
            f"ten times {name}: time",
            scaled_seconds / default_seconds,
            f"memory {memory_ratio:.1f}×",
        )

    short_run_bytes, long_run_bytes = (
        measure_peak_memory(make_training_job(200, 569, 30, epoch_count)) for epoch_count in (5, 50)
    )
    report_metric(
        "train_many without paths, ten times T: memory",
        long_run_bytes / short_run_bytes,
        f"{long_run_bytes / 1e6:.1f} MB",
    )

    run_process = partial(subprocess.run, check=True)
    course_seconds, numpy_seconds = time_interleaved(
        *(
            partial(run_process, [sys.executable, "-c", f"import {module}"])
            for module in ("course_lib", "numpy")
        )
    )
    report_metric(
        "import course_lib, against import numpy",
        course_seconds / numpy_seconds,
        format_duration(course_seconds),
    )

    def make_study_job(n, d, T):
        S = make_neighbors(n, d).S
        return partial(study, S.features, S.targets, cl.Logistic(), cl.constant_steps(0.1, T))

    with tempfile.TemporaryDirectory() as directory:
        jobs = {
            "enumerate 10^6 outcomes": partial(
                cl.enumerate_runs, cl.Hinge(), make_neighbors(10, 2), [0.1] * 6
            ),
            "train_many, 200 runs of 100 epochs on 569 × 30": make_training_job(200, 569, 30, 100),
            "the same, explicit and diverging": make_training_job(
                200, 569, 30, 100, eta=10, update=cl.subgradient_step
            ),
            "make and mark a problem": lambda: practice.problem("bound", 7).mark("9/100"),
            "check a coupled loop": partial(
                definition.coupled_loop.check, definition.final_distance
            ),
            "check a sampler": partial(sampling.sampler.check, sampling.reshuffled),
            "study, n=300 d=3 T=300": make_study_job(300, 3, 300),
            "study, n=20000 d=10 T=1000": make_study_job(20_000, 10, 1000),
            "study, n=100000 d=5 T=5000": make_study_job(100_000, 5, 5000),
            "bound with decay, T=10^6": partial(
                cl.stability_bound, 1, 9, np.ones(10**6), decay=0.1
            ),
            "calibrate the noise": partial(cl.gaussian_sigma, 0.1, 0.5, 1e-5),
            "a demo's figure as a PNG": theorem.twin_paths.still,
            "export the site": partial(export_site, Path(directory, "site")),
            "export the live site, runtime cached": partial(
                export_site, Path(directory, "live"), live=True
            ),
            "export an own site, with a plot": partial(
                export_site,
                Path(directory, "own"),
                [create_week_one(Path(directory, "mine"))],
                live=True,
            ),
        }
        for output_format, student_count in product(("paper", "moodle", "canvas"), (60, 1000)):
            worksheet_arguments = (
                Path(directory, f"{output_format}-{student_count}"),
                student_count,
                7,
                [],
                output_format,
                None,
            )
            jobs[f"{output_format} problems for {student_count}"] = partial(
                write_worksheets, *worksheet_arguments
            )
        for name, job in jobs.items():
            round_count = 1 if name.endswith("for 1000") else 3  # those take seconds each
            with redirect_stdout(None):
                (seconds,) = time_interleaved(job, round_count=round_count)
            report_metric(name, 1000 * seconds, unit=" ms")
    benchmark_export_scaling()
