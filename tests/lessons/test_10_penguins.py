"""Lesson 10: the tours against a reference SGD loop, the projects, and the CSV cells."""

import math
import re
from functools import cache
from importlib.resources import files

import numpy as np
import pytest
from pytest import approx

import course_lib as cl
from course_lib.data import SCALES, mass_task, sex_task
from course_lib.demos import penguins as demos
from course_lib.demos.common import LOSSES
from course_lib.demos.penguins import studies
from course_lib.demos.penguins.replace_one import MASS_CONFIG, SEX_CONFIG, WEIGHTED_SAMPLER
from course_lib.display import precomputed
from course_lib.lab import study
from course_lib.lab.planning import CONFIRMATION_TRIAL_FACTOR, FINALIST_COUNT
from tests.catalogue import NOTEBOOKS, find_tagged_cells
from tests.demo_helpers import (
    find_named_marks,
    get_readout_values,
    get_stop_state,
    iterate_stop_interactions,
)

CELLS = {cell.id: cell.source for cell in NOTEBOOKS["10_penguin_lab.ipynb"].cells}
SEX, MASS = sex_task().sample, mass_task().sample
CSV = (files("course_lib.data") / "penguins.csv").read_text(encoding="utf-8")
ANSWERS = {"compute": math.hypot(1, 2000 / 1000, 5 / 2.5)}
HEAVIEST_ROW = SEX.features[:, 1].argmax()


def solve_logistic_slope(p, y, kappa):
    s = np.zeros_like(p)
    for _ in range(12):  # damped fixed-point iteration; damping lowers the contraction factor
        s = (s * kappa / 8 - y / (1 + np.exp(y * (p - kappa * s)))) / (1 + kappa / 8)
    return s


# For each loss: its value, and its slope at the result of a proximal step.
REFERENCE_LOSSES = {
    "logistic": (lambda p, y: np.log1p(np.exp(-y * p)), solve_logistic_slope),
    "hinge": (
        lambda p, y: np.maximum(0, 1 - y * p),
        lambda p, y, k: -y * np.clip((1 - y * p) / k, 0, 1),
    ),
    "absolute": (lambda p, y: np.abs(p - y), lambda p, y, k: np.clip((p - y) / k, -1, 1)),
    "Huber": (None, lambda p, y, k: np.clip((p - y) / (1 + k), -1, 1)),
    "linear": (None, lambda p, y, k: y),
}


def compute_reference_paths(S, loss, k, z, etas, index_sequences):
    """Return the iterates on S, and on S with row `k` replaced by `z`: (2, trials, T + 1, d)."""
    features, targets = np.stack([S.features] * 2), np.stack([S.targets] * 2)
    features[1, k], targets[1, k] = z
    path = [np.zeros((2, len(index_sequences), S.d))]
    for eta, i in zip(etas, index_sequences.T, strict=True):
        a, y, w = features[:, i], targets[:, i], path[-1]
        s = REFERENCE_LOSSES[loss][1]((a * w).sum(axis=2), y, eta * (a * a).sum(axis=2) + 1e-30)
        path.append(w - eta * s[..., None] * a)
    return np.stack(path, axis=2)


def compute_reference_replacement(demo, settings, trials=None):
    """Return the four bar lengths, and the models of the trial with the largest distance."""
    config = SEX_CONFIG if demo is demos.classify else MASS_CONFIG
    S, k, loss = config.task.sample, settings["k"] - 1, settings["loss"]
    t = np.arange(1, S.n + 1)
    divisors = {"constant": t**0, "η₀/t": t, "η₀/√t": t**0.5, "η₀/√T": t**0 * S.n**0.5}
    etas = settings["eta0"] / divisors[settings["schedule"]]
    weights = np.where(t == k + 1, 10 if settings["sampler"] == WEIGHTED_SAMPLER else 1, 1)
    probabilities = weights / weights.sum()
    samplers = {"reshuffling": cl.Reshuffling(), WEIGHTED_SAMPLER: cl.Weighted(probabilities)}
    sampler = samplers.get(settings["sampler"], cl.WithReplacement())
    index_sequences = sampler.draw(S.n, S.n, trials or config.trials, settings["seed"])

    paths = compute_reference_paths(S, loss, k, S[settings["other"] - 1], etas, index_sequences)
    D, L = np.linalg.norm(paths[0] - paths[1], axis=2), np.linalg.norm(S.features, axis=1).max()
    hit_increments = np.maximum(np.diff(D), 0)[index_sequences == k].sum() / len(index_sequences)
    losses = REFERENCE_LOSSES[loss][0](paths[:, :, -1] @ S.features[k], S.targets[k])
    difference = np.abs(losses[0] - losses[1]).mean()
    lengths = [
        2 * L**2 * etas.sum() * probabilities[k],
        L * hit_increments,
        L * D[:, -1].mean(),
        difference,
    ]
    return np.array(lengths), paths[:, D[:, -1].argmax(), -1]


def get_bar_lengths(scene):
    return np.array([mark.x.max() for mark in scene.list_marks() if mark.kind == "area"])


def get_dot_coordinates(scene, name, panel=0):
    dots = [m for m in scene.plots[panel].marks if (m.kind, m.role.name) == ("dots", name)]
    return np.vstack([np.column_stack([m.x, m.y]) for m in dots])


def predict_line_endpoints(scene, name, w):
    """Return the predictions of `w` at the named line's endpoints, and their y coordinates."""
    (line,) = find_named_marks(scene, name, "line")
    return np.column_stack([[1, 1], line.x, line.y])[:, : len(w)] @ w, line.y


@cache
def compute_precise_bar_lengths(demo):
    return compute_reference_replacement(
        demo, demo.start, trials=1000 if demo is demos.classify else 4000
    )[0]


@cache
def run_sex_study(loss):
    return study(SEX.features, SEX.targets, LOSSES[loss], [0.1] * SEX.n)


@cache
def run_regression_study():
    return study(MASS.features, MASS.targets, cl.Huber(0.5), cl.constant_steps(0.02, T=300))


@cache
def run_project_3_studies():
    """Return the explicit-step studies of the logistic and the sigmoid loss."""
    namespace, _ = run_project(CELLS["10-project-3-start"])
    return [
        study(SEX.features, SEX.targets, loss, namespace["etas"], update=cl.subgradient_step)
        for loss in (cl.Logistic(), namespace["Sigmoid"]())
    ]


def compute_minimum_squared_risk():
    return np.linalg.lstsq(MASS.features, MASS.targets)[1][0] / (2 * MASS.n)


def list_claims():
    # URLs are not results, but they match the pattern for decimals.
    yield from re.findall(r"https://[^)]+", "".join(CELLS.values()))
    yield f"{len(CSV.splitlines()) - 1} penguins"
    yield "Rows {} and {} of the file".format(*mass_task().dropped)
    yield f"leaves {MASS.n} for the regression"
    yield f"leaves {SEX.n} for the classification"
    yield "| bill depth | {:g} mm | {:g} mm |".format(*SCALES["bill_depth_mm"])
    yield f"the one trial in {SEX_CONFIG.trials}"
    yield f"over {SEX_CONFIG.trials} trials for the classification, and {MASS_CONFIG.trials} for the"
    for demo, digits in ((demos.classify, -1), (demos.regress, -2)):
        bound, *_, loss = compute_precise_bar_lengths(demo)
        yield f"roughly {round(bound / loss, digits):.0f} times the measured"
    yield f"bound, ${2 * np.sum(SEX.features**2, axis=1).max() * 0.1:.2f}$"
    yield rf"\log 2 \approx {math.log(2):.2f}$"
    yield f"the first {FINALIST_COUNT} are"
    yield f"{({4: 'four'})[CONFIRMATION_TRIAL_FACTOR]} times as many trials"
    yield f"Drag the line to {max(demos.who_matters.controls['top'].values)}"
    yield f"sort the {len(find_named_marks(demos.who_matters.scene(), 'first', 'line')[0].x)} largest"
    yield f"Any of the first {FINALIST_COUNT // 2} earns"
    yield f"penguin {demos.classify.start['k']} does"
    flippers = 200 + 20 * MASS.features[:, 1]
    top = flippers[run_regression_study().top]
    yield f"{top.min():.0f} or {top.max():.0f} mm, when the longest is {flippers.max():.0f} mm"
    yield "3750 g written as `3.750`"  # an example input, tested below
    yield f"least possible risk is ${compute_minimum_squared_risk():.3f}$"
    yield rf"\approx {2 / np.sum(MASS.features**2, axis=1).max():.2f}$"
    logistic, sigmoid = run_project_3_studies()
    yield f"influence of about ${logistic.worst.mean:.2f}$"
    yield f"the same influence, roughly ${sigmoid.worst.mean:.2f}$"
    etas, explicit, _ = parse_printed_table("10-project-1-start").T
    yield rf"Between $\eta = {etas[explicit < 1][-1]:g}$ and $\eta = {etas[explicit > 1e9][0]:g}$"


def test_boundaries_match_reference_models_and_classify_most_rows():
    for state in iterate_stop_interactions(demos.classify, 1, max_count=2):
        _, (w, _) = compute_reference_replacement(demos.classify, state.settings)
        assert predict_line_endpoints(state.scene, "run", w)[0] == approx([0, 0], abs=1e-6)
        assert np.mean(SEX.targets * (SEX.features @ w) > 0) > 0.85
    scene = get_stop_state(demos.classify, 2).scene
    _, (w, w_prime) = compute_reference_replacement(demos.classify, demos.classify.start)
    assert predict_line_endpoints(scene, "twin", w_prime)[0] == approx([0, 0], abs=1e-6)
    assert get_dot_coordinates(scene, "old")[0] == approx(SEX.features[108, 1:])
    assert get_dot_coordinates(scene, "new")[0] == approx(SEX.features[14, 1:])
    assert sex_task().records[108]["sex"] == "female"
    assert (SEX.targets * (SEX.features @ w)).argmin() == 108


def test_most_replacements_give_similar_boundaries():
    def get_boundary_height(other):
        (line,) = find_named_marks(demos.classify(other=other).scene(), "twin", "line")
        return np.interp(
            SEX.features[:, 1].mean(), line.x[line.x.argsort()], line.y[line.x.argsort()]
        )

    heights = np.array([get_boundary_height(other) for other in range(1, SEX.n, 11)])
    # Replacing row 109 by itself leaves S unchanged.
    reference_distance = abs(get_boundary_height(15) - get_boundary_height(109))
    assert np.mean(np.abs(heights - get_boundary_height(15)) < reference_distance / 2) > 0.8


def test_bound_far_exceeds_measurement_at_every_step_size():
    for state in iterate_stop_interactions(demos.classify, 3, max_count=3):
        (bound, *_, loss), _ = compute_reference_replacement(demos.classify, state.settings)
        assert get_bar_lengths(state.scene) == approx([bound, loss], rel=1e-3)
        assert bound > 7 * loss


def test_most_rows_have_smaller_difference_and_same_bound():
    first = get_bar_lengths(get_stop_state(demos.classify, 4).scene)
    others = np.array([get_bar_lengths(demos.classify(k=k).scene()) for k in range(1, 334, 20)])
    assert others[:, 0] == approx(first[0])
    assert np.median(others[:, -1]) < first[-1] / 10
    assert get_readout_values(demos.classify(k=15))[1:] == [approx(0), approx(1.36, abs=0.005), "∞"]


def test_every_classification_inequality_has_slack():
    state = get_stop_state(demos.classify, 5)
    lengths, _ = compute_reference_replacement(demos.classify, state.settings)
    assert get_bar_lengths(state.scene) == approx(lengths)
    ratios = [mark.text.split()[0] for mark in find_named_marks(state.scene, "share", "text")]
    assert ratios == [f"{ratio:.0%}" for ratio in lengths[1:] / lengths[:-1]]
    for bar_lengths in lengths, compute_precise_bar_lengths(demos.classify):
        assert np.all(bar_lengths[1:] < 0.6 * bar_lengths[:-1])


def test_regression_lines_come_from_trial_with_largest_distance():
    for state in list(iterate_stop_interactions(demos.regress, 1, max_count=0))[::2]:
        _, models = compute_reference_replacement(demos.regress, state.settings)
        for name, w in zip(["run", "twin"], models, strict=True):
            predicted, drawn = predict_line_endpoints(state.scene, name, w)
            assert drawn == approx(predicted)
        assert get_dot_coordinates(state.scene, "old")[0, 1] == MASS.targets.max()


def test_nearby_replacement_gives_similar_regression_lines():
    def compute_line_distance(**settings):
        scene = demos.regress(**settings).scene()
        (model,), (coupled_model,) = (
            find_named_marks(scene, name, "line") for name in ("run", "twin")
        )
        return max(np.abs(model.x - coupled_model.x).max(), np.abs(model.y - coupled_model.y).max())

    points = MASS_CONFIG.points
    nearest = np.linalg.norm(points - points[MASS_CONFIG.old_row - 1], axis=1).argsort()[:5]
    assert (
        max(compute_line_distance(other=int(k) + 1) for k in nearest) < compute_line_distance() / 4
    )


def test_measurement_is_cached(monkeypatch):
    first = get_bar_lengths(get_stop_state(demos.classify, 3).scene)
    monkeypatch.delattr(cl, "simulate_runs")
    assert get_bar_lengths(get_stop_state(demos.classify, 4).scene) == approx(first)


def iterate_regression_bars(stop):
    for state in iterate_stop_interactions(demos.regress, stop, max_count=4):
        assert get_bar_lengths(state.scene) == approx(
            compute_reference_replacement(demos.regress, state.settings)[0]
        )
        yield state.settings, get_bar_lengths(state.scene)


def test_regression_slack_is_largest_between_hits_and_final_distance():
    for _, (bound, hits, final_distance_term, loss) in iterate_regression_bars(2):
        assert 0.4 < hits / bound < 0.65
        assert final_distance_term / hits < 0.06 < 0.5 < loss / final_distance_term


def test_decaying_schedule_lowers_bound_and_contracts_less():
    bar_lengths = {
        settings["schedule"]: lengths for settings, lengths in iterate_regression_bars(3)
    }
    constant = bar_lengths.pop("constant")
    assert len(bar_lengths) == 3
    for bound, hits, final_distance_term, _ in bar_lengths.values():
        assert bound < constant[0] / 5
        assert final_distance_term / hits > 3 * constant[2] / constant[1]


def test_weighted_sampler_scales_hit_term_and_bound_equally():
    bar_lengths = {settings["sampler"]: lengths for settings, lengths in iterate_regression_bars(4)}
    assert bar_lengths["reshuffling"][0] == approx(bar_lengths["with replacement"][0])
    bound, hits, *_ = bar_lengths[WEIGHTED_SAMPLER] / bar_lengths["with replacement"]
    assert 9.5 < bound < 10
    assert hits == approx(bound, rel=0.2)


def iterate_repair_states(stop):
    """Yield the settings, distances, cumulative hit increments and hit mask of each state."""
    for state in iterate_stop_interactions(demos.repair, stop):
        s = state.settings
        index_sequences = cl.WithReplacement().draw(MASS.n, MASS.n, 20, s["seed"])
        index_sequence = max(index_sequences, key=lambda indices: np.sum(indices == 168))
        paths = compute_reference_paths(
            MASS, s["loss"], 168, MASS[189], [s["eta"]] * MASS.n, index_sequence[None]
        )
        D, hits = np.linalg.norm(paths[0, 0] - paths[1, 0], axis=1), index_sequence == 168
        hit_increments = np.cumsum([0, *(np.maximum(np.diff(D), 0) * hits)])
        assert find_named_marks(state.scene, "measured", "line")[0].y == approx(D, abs=1e-9)
        assert get_dot_coordinates(state.scene, "replaced")[:, 0] == approx(
            1 + np.flatnonzero(hits)
        )
        if stop > 1:
            assert find_named_marks(state.scene, "hits", "line")[0].y == approx(hit_increments)
        yield s, D, hit_increments, hits


def test_distance_increases_only_at_hits():
    for _, D, hit_increments, hits in iterate_repair_states(1):
        assert np.diff(D)[~hits].max() < 1e-12 < np.diff(D)[hits].min()
        assert D[-1] < hit_increments[-1] / 2


def test_smaller_steps_contract_more_slowly():
    retained_fractions = {
        s["eta"]: D.sum() / hit_increments.sum()
        for s, D, hit_increments, _ in iterate_repair_states(2)
    }
    assert [retained_fractions[eta] for eta in sorted(retained_fractions)] == sorted(
        retained_fractions.values(), reverse=True
    )


def test_only_linear_loss_preserves_distance():
    retains_distance = {
        s["loss"]: np.allclose(D, hit_increments)
        for s, D, hit_increments, _ in iterate_repair_states(3)
    }
    assert retains_distance == {"absolute": False, "Huber": False, "linear": True}


@pytest.mark.parametrize(
    ("settings", "factor", "name"),
    [
        ({"sampler": "reshuffling"}, 1, "the theorem."),
        ({"sampler": WEIGHTED_SAMPLER}, 10 * 342 / 351, "the coordinate bound."),
        ({"update": "explicit"}, 1 + 341 / 342**0.5, "the result for explicit steps."),
        ({"update": "explicit", "loss": "Huber"}, 1, "the theorem for smooth losses."),
    ],
)
def test_readout_names_source_of_bound(settings, factor, name):
    assert get_readout_values(demos.regress(**settings))[2] == approx(
        factor * get_readout_values(demos.regress)[2]
    )
    assert demos.regress(**settings).readout().note.endswith(name)


@pytest.mark.parametrize("seed", range(5))
def test_explicit_final_distance_can_exceed_hit_increments(seed):
    demo = demos.regress(other=172, update="explicit", seed=seed)
    bound, hits, final_distance_term, _ = get_bar_lengths(demo.scene())
    assert bound > final_distance_term > 2 * hits
    assert "pushed the runs apart" in demo.readout().note


def test_click_selects_row_and_secondary_controls_are_collapsed():
    state = demos.classify.create_state()
    plot, (_, x, y) = state.scene.plots[0], SEX.features[20]
    position = [plot.x.to_pixels(x) / state.scene.width, plot.y.to_pixels(y) / state.scene.height]
    state.handle_event({"type": "drag", "name": "0", "value": position})
    assert state.settings["k"] == 21
    assert state.render_view()["handles"].count('data-event="pick"') == 1
    visible, folded = state.render_view()["controls"].split("<details")
    assert (visible.count("<label"), folded.count("<select")) == (1, 4)


def compute_reference_influence(loss, k, index_sequences):
    """Return the mean Δ at every test row, when the features of row `k` are set to zero."""
    paths = compute_reference_paths(SEX, loss, k, (0, 1), [0.1] * SEX.n, index_sequences)
    losses = REFERENCE_LOSSES[loss][0](paths[:, :, -1] @ SEX.features.T, SEX.targets)
    return np.abs(losses[0] - losses[1]).mean(axis=0)


def draw_study_index_sequences():
    """Return the index sequences of the first measurement and of the second."""
    rng = np.random.default_rng(0)
    return [cl.WithReplacement().draw(SEX.n, SEX.n, trials, rng) for trials in (60, 240)]


def test_influence_curve_matches_reference_and_flattens():
    (curve,) = find_named_marks(get_stop_state(demos.who_matters, 1).scene, "first", "line")
    for rank in (0, 1, 59):
        k = run_sex_study("logistic").rows[rank]
        assert curve.y[rank] == approx(
            compute_reference_influence("logistic", k, draw_study_index_sequences()[0]).max()
        )
    assert np.all(np.diff(curve.y) <= 0)
    assert curve.y[0] > 2 * curve.y[5] and curve.y[5] < 2 * curve.y[-1]
    ticks = get_stop_state(demos.who_matters, 1).scene.plots[0].x.ticks
    assert [curve.x[int(rank) - 1] for _, rank in ticks] == approx([at for at, _ in ticks])


def test_top_rows_have_small_margins_and_exclude_heaviest():
    index_sequences = cl.WithReplacement().draw(SEX.n, SEX.n, 20)
    paths = compute_reference_paths(SEX, "logistic", 0, SEX[0], [0.1] * SEX.n, index_sequences)
    w = paths[0, :, -1].mean(axis=0)
    margins, rows = SEX.targets * (SEX.features @ w), run_sex_study("logistic").rows
    for state in iterate_stop_interactions(demos.who_matters, 2):
        top = state.settings["top"]
        assert predict_line_endpoints(state.scene, "run", w)[0] == approx([0, 0], abs=1e-6)
        assert get_dot_coordinates(state.scene, "ringed") == approx(SEX.features[rows[:top], 1:])
        assert np.mean(margins[rows[:top]] < np.quantile(margins, 0.25)) > 0.75
        assert get_dot_coordinates(state.scene, "heaviest")[0] == approx(
            SEX.features[HEAVIEST_ROW, 1:]
        )
    assert np.linalg.norm(SEX.features, axis=1).argmax() == HEAVIEST_ROW
    assert SEX.targets[HEAVIEST_ROW] == 1 and margins[HEAVIEST_ROW] > 3
    assert list(rows).index(HEAVIEST_ROW) > 250
    slopes = 1 / (1 + np.exp(margins))  # as the text after the regression's study says
    assert slopes[HEAVIEST_ROW] < 0.05 and 0.5 < np.median(slopes[margins < 0]) < 0.7


def test_second_measurement_is_mostly_lower_with_overlapping_intervals():
    scene, result = get_stop_state(demos.who_matters, 3).scene, run_sex_study("logistic")
    confirmed = get_dot_coordinates(scene, "measured")[:, 1]
    (first,) = find_named_marks(scene, "first", "line")
    low, high, _ = find_named_marks(scene, "measured", "line")[0].y.reshape(-1, 3).T
    for rank in (0, 23):
        k = result.rows[rank]
        expected = compute_reference_influence("logistic", k, draw_study_index_sequences()[1])
        assert confirmed[rank] == approx(expected[result.test_rows[k]])
    assert np.all((low < confirmed) & (confirmed < high))
    assert np.mean(confirmed < first.y[:FINALIST_COUNT]) > 2 / 3
    assert max(np.mean((low <= level) & (level <= high)) for level in high) > 2 / 3


def test_only_significant_rows_are_starred():
    for state in iterate_stop_interactions(demos.who_matters, 4, max_count=2):
        scene, result = state.scene, run_sex_study(state.settings["loss"])
        confirmed = get_dot_coordinates(scene, "measured", 1)
        (threshold,) = find_named_marks(scene, "to beat", "line")
        low, high, _ = find_named_marks(scene, "measured", "line")[0].y.reshape(-1, 3).T
        assert threshold.y == approx([confirmed[12:, 1].max()] * 2)
        significant_ranks = np.flatnonzero(
            confirmed[:12, 1] - 1.5 * (confirmed[:, 1] - low)[:12] > threshold.y[0]
        )
        assert get_dot_coordinates(scene, "replaced", 1) == approx(confirmed[significant_ranks])
        assert get_dot_coordinates(scene, "replaced") == approx(
            SEX.features[result.rows[significant_ranks], 1:]
        )
        assert 108 in result.rows[significant_ranks]
        assert np.all(low[significant_ranks] > threshold.y[0])
        assert high.max() < scene.plots[1].y.high
    assert list(run_sex_study("logistic").top + 1) == [109, 274]  # as released lessons say


def test_precomputed_studies_give_same_views_without_running_study(tmp_path, monkeypatch):
    def render_views():
        return [
            demos.who_matters(loss=loss).create_state().render_view()
            for loss in studies.STUDIED_LOSSES
        ]

    computed, precomputed_path = render_views(), tmp_path / "studies.json"
    precomputed_path.write_bytes(precomputed.compute_site_results("course_lib.demos"))
    monkeypatch.setattr(precomputed, "RESULTS_FILE", precomputed_path)
    monkeypatch.delattr(studies, "study")
    studies._run_study.cache_clear()
    assert render_views() == computed


def test_regression_influence_follows_feature_norm():
    result, sample_indices = run_regression_study(), [range(MASS.n)] * 50
    models = cl.train_many(cl.Huber(0.5), MASS, sample_indices, result.sgd.etas, keep_paths=False)
    w = models.mean(axis=0)
    residuals = np.abs(MASS.features @ w - MASS.targets)
    assert residuals[result.top].max() < np.sort(residuals)[-30]
    lengths = np.linalg.norm(MASS.features, axis=1)
    assert lengths[result.top].min() >= np.quantile(lengths, 0.9)


def run_project(source):
    """Execute `source` after the setup cell. Return its namespace and printed lines."""
    lines = []
    namespace = {"print": lambda *values: lines.append(" ".join(map(str, values)))}
    exec(f"{CELLS['10-02']}\n{source}", namespace)
    return namespace, lines


def parse_printed_table(*cells, changes=()):
    source = "\n".join(CELLS[cell] for cell in cells)
    for old, new in changes:
        assert old in source
        source = source.replace(old, new)
    lines = run_project(source)[1]
    last_heading = max(i for i, line in enumerate(lines) if line.split()[0].isalpha())
    return np.loadtxt(lines[last_heading + 1 :])


def test_prox_is_stable_where_explicit_step_diverges():
    etas, explicit, proximal = parse_printed_table("10-project-1-start").T
    assert explicit[etas <= 0.1] == approx(proximal[etas <= 0.1], rel=0.02)
    assert proximal.max() < 2 * compute_minimum_squared_risk() and etas[proximal.argmin()] < 0.1
    assert proximal.min() == approx(compute_minimum_squared_risk(), rel=0.03)
    assert np.all(np.isinf(explicit[etas > 2]))
    etas, explicit, proximal = parse_printed_table("10-project-1-start", "10-project-1-test").T
    assert explicit[etas <= 1].max() < 0.1 and explicit[etas >= 1.5].min() > 1e9
    assert proximal.max() < 0.02
    assert (
        f"neighbors({MASS_CONFIG.old_row - 1}, S[{MASS_CONFIG.new_row - 1}])"
        in CELLS["10-project-1-test"]
    )


def test_squared_loss_step_scales_residual_and_preserves_orthogonal_component():
    (a, y), w, eta = MASS[7], np.array([[0.3, -1.0], [2.0, 0.5]]), 1.7
    kappa, orthogonal = eta * a @ a, [-a[1], a[0]]
    for step, factor in (cl.subgradient_step, 1 - kappa), (cl.prox_step, 1 / (1 + kappa)):
        u = step(cl.Squared(), (a, y), w, eta)
        assert u @ a - y == approx(factor * (w @ a - y))
        assert u @ orthogonal == approx(w @ orthogonal)


def test_gap_scales_as_inverse_n_and_linearly_in_T_only_for_linear_loss():
    def compute_gaps(*changes):
        table = parse_printed_table("10-project-2-start", changes=[("7.2f", "12.4f"), *changes])
        return table[:, 2]

    hinge, linear = compute_gaps(), compute_gaps(("Hinge", "Linear"))
    assert hinge / compute_gaps(("(), 20", "(), 80")) == approx([4] * 4, rel=0.25)
    assert 1.5 < hinge[-1] / hinge[0] < 2.5  # from T = 10 to T = 3000
    assert "the rate $1/n$ describes these data well" in CELLS["10-project-3"]
    assert "The rate $T$ does not" in CELLS["10-project-3"]
    # Exactly ηT/n times the total variance of y·a.
    variance = np.var(SEX.targets[:, None] * SEX.features, axis=0).sum()
    assert linear == approx(0.1 * np.array([10, 100, 1000, 3000]) / 20 * variance, rel=0.3)


def test_shared_hinge_steps_contract_most_of_the_distance_in_long_runs():
    rng, final_distance, hit_increments = np.random.default_rng(0), 0, 0
    for *rows, replacement in rng.integers(SEX.n, size=(8, 21)):
        S = cl.Sample(SEX.features[rows], SEX.targets[rows])
        index_sequences = rng.integers(20, size=(4, 3000))
        paths = compute_reference_paths(
            S, "hinge", 0, SEX[replacement], [0.1] * 3000, index_sequences
        )
        D = np.linalg.norm(paths[0] - paths[1], axis=2)
        final_distance += D[:, -1].sum()
        hit_increments += np.maximum(np.diff(D), 0)[index_sequences == 0].sum()
    assert final_distance < hit_increments / 4


def test_sigmoid_loss_is_expansive_but_has_smaller_final_distance():
    namespace, lines = run_project(CELLS["10-project-3-start"])
    logistic, sigmoid = (float(line.split()[4]) for line in lines[::2])
    assert " 0%" in lines[1] and " 0%" not in lines[3]
    assert sigmoid < logistic / 2
    assert namespace["runs"].guarantee().value == math.inf
    assert namespace["runs"].pair.k == SEX_CONFIG.old_row - 1


def test_study_confirms_worst_row_for_logistic_loss_but_none_for_sigmoid_loss():
    logistic, sigmoid = run_project_3_studies()
    assert logistic.top[0] == SEX_CONFIG.old_row - 1
    assert sigmoid.top.size == 0 and logistic.top[0] not in sigmoid.rows[:12]
    assert "many rows matter about equally" in repr(sigmoid)
    for result in logistic, sigmoid:
        models = cl.train_many(
            result.sgd.loss, SEX, [range(SEX.n)] * 20, result.sgd.etas, update=cl.subgradient_step
        )[:, -1]
        margins = SEX.targets * (SEX.features @ models.mean(axis=0))
        assert np.mean(margins > 0) == approx(0.9, abs=0.02)
    distances_to_boundary = np.abs(margins)  # of the sigmoid loss's model
    finalist_distances = distances_to_boundary[list(sigmoid.confirmed)]
    assert np.median(finalist_distances) < np.quantile(distances_to_boundary, 0.2)


def load_table(tmp_path, text, option="", signs=None):
    """Run the two CSV cells on `text`, with `option` added to read_csv and `signs` as classes."""
    (tmp_path / "penguins.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    cells = find_tagged_cells(NOTEBOOKS["10_penguin_lab.ipynb"], "notebook-only")
    code = "\n".join(cell.source for cell in cells if cell.cell_type == "code")
    code = code.replace('files("course_lib.data")', "directory")
    code = code.replace("sep=None,", f"sep=None,{option}")
    if signs:
        code = code.replace('{"male": 1, "female": -1}', repr(signs))
    exec(code, namespace := {"cl": cl, "directory": tmp_path, "study": lambda *_: None})
    return namespace["features"], namespace["targets"]


DECIMAL_COMMAS = CSV.replace(",", ";").replace(".", ",")


@pytest.mark.parametrize(
    ("text", "option"),
    [
        (CSV, ""),
        ("\ufeff" + CSV.replace(",", ";").replace("\n", "\r\n").replace("NA", ""), ""),
        (CSV.replace(",", "\t").upper(), ""),
        (CSV.replace(",", ", "), ""),
        (DECIMAL_COMMAS, 'decimal=",",'),
        ("Penguins\n\n" + CSV, "skiprows=2,"),
        (CSV.replace("NA", "NA "), ""),
        (CSV.replace("NA", '"NA "'), ""),
        (CSV.replace(",", "\xa0,").replace("\n", " \r\n"), ""),
        (DECIMAL_COMMAS.replace("NA", " NA "), 'decimal=",",'),
        ("\n" + CSV, ""),
        ("\ufeff \r\n,,,,,,,\r\n" + CSV, ""),
        (CSV.replace("Torgersen", '"Torgersen,\nnorth ""shore"""'), ""),
        (CSV.replace("Torgersen", 'Torgersen 5"'), ""),
    ],
    ids=[
        "shipped",
        "spreadsheet",
        "tabs",
        "spaces",
        "decimal commas",
        "title",
        "space after NA",
        "space after quoted NA",
        "trailing whitespace",
        "padded NA and decimal commas",
        "blank first line",
        "blank first rows",
        "multiline note",
        "inch marks",
    ],
)
def test_csv_variants_load_same_sample(tmp_path, text, option):
    features, targets = load_table(tmp_path, text, option)
    assert features.to_numpy() == approx(SEX.features)
    assert targets.to_numpy() == approx(SEX.targets)
    assert sorted(set(range(1, 345)) - set(features.index)) == sex_task().dropped


@pytest.mark.parametrize(
    ("male", "female", "signs"),
    [
        ("1", "0", {1: 1, 0: -1}),
        ("1.0", "0.0", {"1": 1, "0": -1}),
        ("+1", "-1", {1: 1, -1: -1}),
        ("01", "02", {"01": 1, "02": -1}),
        ("TRUE", "FALSE", {True: 1, False: -1}),
        ("Some", "None", {"some": 1, "none": -1}),
        ("some", "NULL", {"Some": 1, "Null": -1}),
        ("yes", "N/A", {"yes": 1, "N/A": -1}),
        ("M ", "f", {"m": 1, "F": -1}),
        ("3+", "0", {"3+": 1, 0: -1}),
    ],
)
@pytest.mark.parametrize("missing_value", ["NA", ""])
def test_class_labels_accept_any_spelling(tmp_path, male, female, signs, missing_value):
    text = (
        CSV.replace("NA", missing_value)
        .replace(",male,", f",{male},")
        .replace(",female,", f",{female},")
    )
    assert load_table(tmp_path, text, signs=signs)[1].to_numpy() == approx(SEX.targets)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DECIMAL_COMMAS, "Row 1 has bill_depth_mm = 18,7.*decimal="),
        (CSV.replace("3750", "3.750"), "Row 1 has body_mass_g = 3.75.*thousands="),
        (CSV.replace("3800", "3800 g"), "Row 2 has body_mass_g = 3800 g.*units"),
        (CSV.replace("female", "femal", 1), "Row 2 has sex = femal"),
        ("Penguins,,,,,,,\n" + CSV, "Exactly one column.*skiprows="),
        (CSV.replace("year", "Sex"), "Exactly one column must be named sex"),
        (CSV.replace("female", "None", 1), "Row 2 has sex = None"),
        (CSV.splitlines()[0], "No row has a value"),
        ("", "is empty"),
        ("\ufeff\n \n", "is empty"),
        (CSV.replace("Torgersen", '"', 2), "Line 2 of the file has a ditto mark"),
        ("\n" + CSV.replace(",2007", ', " ', 1), "Line 3 of the file has a ditto mark"),
        (CSV.replace("Adelie,Torgersen", '","').replace(",", ";"), "Line 2 .* ditto mark"),
        (CSV.replace("Torgersen", '"Tor', 1), "stray quotation mark"),
        (CSV.replace("Torgersen", '"T', 1).replace("Torgersen", 'T"', 1), "Row 1 has a stray"),
        (CSV.replace("Adelie", "Adélie").encode("cp1252"), 'not UTF-8.*"CSV UTF-8"'),
        (CSV.encode("utf-16"), 'not UTF-8.*"CSV UTF-8"'),
    ],
    ids=[
        "decimal commas",
        "thousands",
        "units",
        "label",
        "title",
        "twice",
        "None",
        "no rows",
        "empty",
        "only whitespace",
        "ditto marks in a column",
        "one ditto mark",
        "ditto marks in a row",
        "unclosed quote",
        "quote closed in the next row",
        "Windows-1252",
        "UTF-16",
    ],
)
def test_invalid_csv_error_names_cause(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        load_table(tmp_path, text)
