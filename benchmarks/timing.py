"""Interleaved timing of jobs, and reporting of a metric against its target."""

import statistics
import time


def time_interleaved(*jobs, round_count=7):
    """Return each job's median seconds. Interleaving exposes all jobs to the same system load."""
    durations = [[] for _ in jobs]
    for _ in range(round_count):
        for job, job_durations in zip(jobs, durations, strict=True):
            start_time = time.perf_counter()
            job()
            job_durations.append(time.perf_counter() - start_time)
    return [statistics.median(job_durations) for job_durations in durations]


def report_metric(name, value, detail="", *, at_least=None, at_most=None, unit="×"):
    target_status = ""
    if at_least is not None:
        target_status = f"target ≥ {at_least}: {'met' if value >= at_least else 'MISSED'}"
    if at_most is not None:
        target_status = f"target ≤ {at_most}: {'met' if value <= at_most else 'MISSED'}"
    print(f"{name:58}{value:9.2f}{unit:4}{target_status:24}{detail}", flush=True)


def format_duration(seconds):
    return f"{1000 * seconds:.3g} ms" if seconds < 1 else f"{seconds:.2f} s"
