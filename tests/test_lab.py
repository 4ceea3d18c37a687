import re
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import course_lib as cl
from course_lib import lab
from course_lib.data import mass_task, sex_task
from course_lib.display import text
from course_lib.lab import influence, planning
from course_lib.theory.training import SGD
from tests.catalogue import create_random_sample

TABLE = pd.read_csv(files("course_lib.data") / "penguins.csv")


def test_tasks_match_pandas_reading():
    sex, mass = sex_task(), mass_task()
    assert (len(TABLE), sex.sample.n, mass.sample.n, mass.dropped) == (344, 333, 342, [4, 272])
    complete = TABLE.dropna(subset=["body_mass_g", "bill_depth_mm", "sex"])
    assert sex.dropped == list(TABLE.index.difference(complete.index) + 1)
    assert sex.sample.features[:, 1] * 1000 + 4000 == approx(complete.body_mass_g)
    assert sex.sample.features[:, 2] * 2.5 + 17 == approx(complete.bill_depth_mm)
    assert list(sex.sample.targets > 0) == list(complete.sex == "male")
    assert mass.sample.features[:, 1] * 20 + 200 == approx(TABLE.flipper_length_mm.dropna())
    assert mass.sample.targets * 1000 + 4000 == approx(TABLE.body_mass_g.dropna())


@pytest.mark.parametrize(("task", "loss"), [(sex_task, cl.Hinge()), (mass_task, cl.Huber(0.5))])
def test_pathwise_bound_holds_on_penguins(task, loss):
    S, etas = task().sample, cl.inverse_sqrt_steps(0.5, 700)
    runs = cl.simulate_runs(loss, S.neighbors(108, S[14]), etas, trials=200)
    differences = np.abs(loss.table(runs.w, S) - loss.table(runs.w_prime, S)).max(axis=1)
    assert differences.max() > 0
    assert np.all(differences <= cl.pathwise_bound(loss.lipschitz(S), etas, runs.hits) + 1e-12)


def test_linear_study_matches_closed_form():
    frame = pd.DataFrame({"x": [0.5, -2.0, 1.0], "y": [1, 1, -1]})
    result = lab.study(frame[["x"]], frame["y"], cl.Linear(), [0.1] * 6, sampler=cl.Reshuffling())
    # Each row is drawn twice; leaving it out moves w by 0.2|x|, and the steepest test loss has slope 2.
    assert list(result.rows) == [1, 2, 0]
    assert result.effects == approx([0.8, 0.4, 0.2])
    assert (result.worst.mean, result.test_rows[1], result.bound) == approx((0.8, 1, 1.6))
    assert list(result.top) == [1]
    assert "row 1 moves the loss at row 1 by 0.8" in repr(result)
    assert result.picture().startswith(b"\x89PNG")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("features", [[[0.0]], [[1.0]], [[1e-8], [1e8]]])
def test_study_draws_degenerate_data(features):
    assert lab.study(features, np.ones(len(features)), cl.Absolute(), [0.1]).picture()


def test_long_study_prints_progress_message(monkeypatch, capsys):
    monkeypatch.setattr(planning, "TARGET_WORK", 1000)
    S = create_random_sample(np.random.default_rng(0), 1000, 2)
    assert "Screened all 1,000 rows" in repr(
        lab.study(S.features, S.targets, cl.Hinge(), [0.1] * 5)
    )
    assert "Measuring 48 rows" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(4))
def test_unscaled_features_give_no_top_rows(seed):
    raw = TABLE.dropna()
    columns, sex = raw[["body_mass_g", "bill_depth_mm"]], np.where(raw.sex == "male", 1, -1)
    result = lab.study(columns, sex, cl.Hinge(), cl.constant_steps(0.02, 300), seed=seed)
    assert result.top.size == 0
    assert f"by chance. Its second measurement:\n  row {raw.index[result.rows[0]]} moves" in repr(
        result
    )
    assert "scale the columns" in repr(result)
    assert [m for m in result._build_demo().scene().plots[0].marks if m.kind == "text"] == []


def test_identical_rows_give_no_top_rows():
    for seed in range(10):
        assert lab.study(np.ones(40), np.ones(40), cl.Linear(), [0.1] * 40, seed=seed).top.size == 0


def make_separated_classes(n, mislabeled_row, seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice([-1.0, 1.0], n)
    features = np.outer(labels, [1, 0.5]) + 0.2 * rng.normal(size=(n, 2))
    # of ordinary length, among the other class
    features[mislabeled_row], labels[mislabeled_row] = ((0.9, 0.4), -1)
    return features, labels


@pytest.mark.parametrize(("n", "T", "seed"), [(1000, 1000, 0), (1000, 1000, 1), (100_000, 500, 2)])
def test_mislabeled_row_ranks_first(n, T, seed):
    result = lab.study(
        *make_separated_classes(n, 617, seed), cl.Logistic(), cl.constant_steps(0.05, T), seed=seed
    )
    assert result.top[0] == 617


def test_row_labels_come_from_targets_index():
    frame = pd.DataFrame(
        np.column_stack(make_separated_classes(60, 25, 0)), columns=["a", "b", "y"]
    ).drop(3)
    frame.index = [f"$b_{i}$" if i == 25 else i for i in frame.index]
    result = lab.study(frame[["a", "b"]].to_numpy(), frame.y, cl.Logistic(), [0.05] * 200)
    assert result.top[0] == 24
    assert "row $b_25$ moves" in repr(result)
    plot = result._build_demo().scene().plots[0]
    assert (
        text.convert_to_plain_text(next(m.text for m in plot.marks if m.kind == "text")).strip()
        == "$b_25$"
    )
    assert (10, "11") in plot.x.ticks
    assert result.picture().startswith(b"\x89PNG")


def test_single_class_labels_are_rejected():
    with pytest.raises(ValueError, match=r"Every label is -1.*spelling"):
        lab.study([1, 2], [-1, -1], cl.Hinge(), [0.1])


def test_shared_noise_does_not_change_influence():
    def apply_noisy_step(loss, z, w, eta, C, rng):
        return cl.prox_step(loss, z, w, eta) + rng.normal(size=w.shape)

    arguments = [0.5, -2.0, 1.0], [1, 1, -1], cl.Linear(), [0.1] * 6
    result = lab.study(*arguments, sampler=cl.Reshuffling(), update=cl.batched(apply_noisy_step))
    assert result.effects == approx([0.8, 0.4, 0.2])
    assert "no bound is proved" in repr(result)


def test_large_table_outlier_is_reported_by_label():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(5000, 3)), columns=["a", "b", "y"])
    frame.loc[:99, "a"], frame.loc[4321] = np.nan, (10, 10, -100)
    frame = frame.dropna()
    result = lab.study(frame[["a", "b"]], frame.y, cl.Absolute(), [0.02] * 20)
    assert "row 4321 moves" in repr(result)
    assert result.effects[0] == approx(result.worst.mean, rel=0.4)


@pytest.mark.parametrize(
    "update", [cl.prox_step, lambda *arguments: cl.subgradient_step(*arguments)]
)
def test_undrawn_row_has_zero_influence(update):
    sampler = cl.Weighted([0, 1])
    result = lab.study([3, 1], [1, 1], cl.Linear(), [0.1], sampler=sampler, update=update)
    assert result.effects == approx([0.3, 0])


def test_study_above_work_limit_is_rejected():
    with pytest.raises(ValueError, match=r"limit.*Take at most [\d,]+ steps"):
        lab.study(np.ones(400), np.ones(400), cl.Absolute(), np.ones(10**6))
    with pytest.raises(ValueError, match=r"limit.*random part of the table"):
        lab.study(np.ones((10**6, 10)), np.ones(10**6), cl.Absolute(), np.ones(10**5))


@pytest.mark.parametrize(
    ("n", "d", "T"), [(400, 1, 10**7), (10**6, 10, 10**6), (10**5, 300, 10**5)]
)
def test_suggested_size_is_within_work_limit(n, d, T):
    def count_planned_rows(n, T):
        return planning.plan_within_limits(n, d, T, planning.compute_default_trials(n, T)).rows

    with pytest.raises(ValueError, match="at most") as error:
        count_planned_rows(n, T)
    size = int(re.search(r"at most ([\d,]+)", str(error.value))[1].replace(",", ""))
    assert count_planned_rows(min(n, size), size) >= 48


@pytest.mark.parametrize("update", [cl.prox_step, lambda *arguments: cl.prox_step(*arguments)])
def test_batched_leave_one_out_matches_simulate_runs(update):
    S = create_random_sample(np.random.default_rng(0), 12, 2)
    etas = cl.harmonic_steps(1, 21)
    C = cl.Ball(0.5)
    sgd, row_indices = SGD(cl.Logistic(), etas, update=update, C=C), np.array([0, 5, 11])
    rng = np.random.default_rng(4)
    (hits,) = influence.iter_first_hits(sgd, S, row_indices, 9, rng)
    models = influence.train_coupled_runs(sgd, S, hits, rng)
    assert set(models.rows) == set(row_indices)
    for k, original, w_prime in models.iter_by_row():
        runs = cl.simulate_runs(
            cl.Logistic(), influence.make_leave_one_out_pair(S, k), etas, C=C, trials=9, seed=4
        )
        expected = np.hstack([runs.w, runs.w_prime])[runs.hits.any(axis=1)]
        assert np.sort(np.hstack([models.w[original], w_prime]), axis=0) == approx(
            np.sort(expected, axis=0)
        )


def test_duplicate_labels_fall_back_to_positions():
    frame = pd.DataFrame({"x": [0.5, -2.0, 1.0], "y": [1, 1, -1]}, index=[7, 7, 3])
    result = lab.study(frame[["x"]], frame.y, cl.Linear(), [0.1] * 6, sampler=cl.Reshuffling())
    assert "row 1 moves the loss at row 1" in repr(result)
    assert "Upper bound for row 1:" in repr(result)
    assert "labels repeat" in repr(result)
    assert "row 7" not in repr(result)


def test_summary_names_bound_row_when_top_is_empty():
    frame = pd.DataFrame({"x": np.ones(40), "y": 1.0}, index=["duplicate"] * 40)
    result = lab.study(frame[["x"]], frame.y, cl.Linear(), [0.1] * 40)
    assert result.top.size == 0
    assert f"  row {result.rows[0]} moves" in repr(result)
    assert f"Upper bound for row {result.rows[0]}: 0.2" in repr(result)
    assert "duplicate" not in repr(result) + str(result._build_demo().scene().plots[0].x.ticks)


def test_squared_loss_study_on_ball_reports_lipschitz_constant_on_ball():
    result = lab.study([1, 2], [1, -3], cl.Squared(), [0.1] * 4, C=cl.Ball(0.5))
    L = max(abs((a * w - y) * a) for a, y in [(1, 1), (2, -3)] for w in (-0.5, 0.5))
    assert f"L = {L:g}." in repr(result) and "inf" not in repr(result).split()
    assert result.worst.mean < result.bound == approx(2 * L**2 * 0.4 / 2)


def test_squared_loss_study_has_no_bound_and_reports_divergence():
    arguments = [1, 10], [1, 5], cl.Squared(), [0.5] * 200
    result = lab.study(*arguments)
    assert "not Lipschitz" in repr(result)
    assert result.picture().startswith(b"\x89PNG")
    with pytest.raises(ValueError, match=r"\d+ of \d+ runs diverged"):
        lab.study(*arguments, update=cl.subgradient_step)


@pytest.mark.parametrize(("n", "d", "T"), [(333, 3, 333), (100, 300, 100), (1000, 100, 500)])
@pytest.mark.parametrize("kind", ["with replacement", "reshuffling", "weighted"])
def test_plan_predicts_pass_count(monkeypatch, n, d, T, kind):
    weights = np.where(np.arange(n) < 40, n / 40, 1)
    sampler = {
        "with replacement": cl.WithReplacement(),
        "reshuffling": cl.Reshuffling(),
        "weighted": cl.Weighted(weights / weights.sum()),
    }[kind]
    steps, iterates = [], SGD.iterates

    def record_iterates(sgd, *arguments, **options):
        steps.append(sgd.T)
        return iterates(sgd, *arguments, **options)

    monkeypatch.setattr(SGD, "iterates", record_iterates)
    monkeypatch.setattr(planning, "TARGET_WORK", 10**8)
    S = create_random_sample(np.random.default_rng(0), n, d)
    result = lab.study(S.features, S.targets, cl.Hinge(), [0.01] * T, sampler=sampler, trials=20)
    plan = planning.plan_study(n, d, T, 20, sampler)
    assert plan.rows == len(result.rows)
    assert plan.passes == approx(sum(steps) / T, rel=0.06)


@pytest.mark.parametrize(
    "sampler",
    [
        cl.WithReplacement(),
        cl.Reshuffling(),
        cl.Weighted([0.5, 0.5, 0]),
        cl.Weighted(np.eye(3)[:2]),
    ],
    ids=repr,
)
def test_any_hit_probabilities_match_enumeration(sampler):
    index_sequences, probabilities = sampler.outcomes(3, 2)
    expected = [probabilities[(index_sequences == k).any(axis=1)].sum() for k in range(3)]
    assert sampler.compute_any_hit_probabilities(3, 2) == approx(expected)
