"""Benchmark simulation against scikit-learn, and the constrained prox against the unconstrained."""

from functools import partial

import numpy as np
import sklearn
from sklearn.linear_model import SGDClassifier

import course_lib as cl
from benchmarks.timing import format_duration, report_metric, time_interleaved

LOSSES = [cl.Linear(), cl.Absolute(), cl.Hinge(), cl.Logistic(), cl.Pinball(0.8), cl.Huber(1.0)]


def make_neighbors(n, d):
    """Return neighbouring samples of two noisy classes, with feature norms near 1 and label 0 flipped."""
    rng = np.random.default_rng(0)
    features = rng.normal(size=(n, d)) / np.sqrt(d)
    labels = np.sign(features.sum(axis=1) + 0.5 * rng.normal(size=n))
    return cl.Sample(features, labels).neighbors(0, (features[0], -labels[0]))


def fit_scikit_learn(loss, pair, T, trials):
    """Fit once per run, for T // n epochs, so that the baseline indexes no rows in Python."""
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        for trial in range(trials):
            for S in (pair.S, pair.S_prime):
                SGDClassifier(
                    loss=loss,
                    penalty=None,
                    fit_intercept=False,
                    learning_rate="constant",
                    eta0=0.1,
                    max_iter=T // S.n,
                    tol=None,
                    random_state=trial,
                ).fit(S.features, S.targets)


def benchmark_scikit_learn():
    cases = [
        (50, 2, 200, 2000, 50, 50),
        (569, 30, 2000, 200, 3, 3),
        (569, 30, 56_900, 1, None, None),
    ]
    for n, d, T, trials, *targets in cases:
        pair, etas = make_neighbors(n, d), cl.constant_steps(0.1, T)
        losses = {"hinge": cl.Hinge(), "log_loss": cl.Logistic()}
        for (name, loss), target in zip(losses.items(), targets, strict=True):
            course_seconds, baseline_seconds = time_interleaved(
                partial(cl.simulate_runs, loss, pair, etas, trials=trials),
                partial(fit_scikit_learn, name, pair, T, trials),
                round_count=3,
            )
            title = f"{name}, n={n} d={d} T={T} trials={trials}"
            report_metric(
                title,
                baseline_seconds / course_seconds,
                f"{format_duration(course_seconds)} against {format_duration(baseline_seconds)}",
                at_least=target,
            )


def benchmark_constrained_prox():
    rng = np.random.default_rng(0)
    for d in (2, 30):
        a, y = rng.normal(size=(4000, d)) / np.sqrt(d), rng.choice([-1.0, 1.0], 4000)
        w = rng.normal(size=a.shape) / np.sqrt(d)
        for constraint_name, compute_norm, make_constraint in (
            ("ball", partial(np.linalg.norm, axis=1), cl.Ball),
            ("box", lambda v: np.abs(v).max(axis=1), lambda r: cl.Box(-r, r)),
        ):
            # Size C so that the unconstrained step is infeasible in active_fraction of the rows.
            for active_fraction, target in ((0.02, 3), (1.0, 10)):
                ratios = {}
                for loss in LOSSES:
                    unconstrained_step = partial(cl.prox_step, loss, (a, y), w, 0.3)
                    C = make_constraint(
                        0.999 * np.quantile(compute_norm(unconstrained_step()), 1 - active_fraction)
                    )
                    constrained_seconds, unconstrained_seconds = time_interleaved(
                        partial(unconstrained_step, C), unconstrained_step, round_count=31
                    )
                    ratios[type(loss).__name__] = constrained_seconds / unconstrained_seconds
                detail = " ".join(f"{name} {ratio:.1f}" for name, ratio in ratios.items())
                title = (
                    f"prox, {constraint_name}, d={d}, binds in {active_fraction:.0%}: worst loss"
                )
                report_metric(title, max(ratios.values()), detail, at_most=target)


def main():
    benchmark_scikit_learn()
    benchmark_constrained_prox()
