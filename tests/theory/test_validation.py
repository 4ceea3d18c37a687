import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import course_lib as cl

S = cl.Sample([[1, 0], [0, 1], [1, 1]], [1, -1, 1])
PAIR, Z = S.neighbors(0, ([1, 0], -1)), ([1, 0], 1)


def simulate_example(loss=None, pair=PAIR, etas=(0.1, 0.1), **options):
    return cl.simulate_runs(loss or cl.Hinge(), pair, etas, **options)


FRAME = pd.DataFrame({"mass": [1.0, 2.0], "bill": [3.0, np.nan], "sex": ["1", "m"]}, index=[7, 25])
TIMEZONE_DATES = pd.Series(pd.date_range("2020", periods=2, tz="UTC"), name="seen")

INVALID_CALLS = [
    (lambda: cl.Sample(FRAME[["mass", "bill"]], [1, 1]), "column 'bill', row 25.*dropna"),
    (lambda: cl.Sample(FRAME[["mass", "sex"]], [1, 1]), "text 'm' in column 'sex', row 25"),
    (lambda: cl.Sample([1, 2], FRAME.sex), "targets has the text 'm' in column 'sex', row 25"),
    (lambda: cl.Sample(TIMEZONE_DATES, [1, 2]), "date or time in column 'seen', row 0"),
    (
        lambda: cl.Sample(TIMEZONE_DATES.to_frame().assign(x=1), [1, 2]),
        "date or time in column 'seen'",
    ),
    (lambda: cl.Sample(TIMEZONE_DATES - TIMEZONE_DATES[0], [1, 2]), "date or time"),
    (lambda: cl.Sample(TIMEZONE_DATES.astype("category"), [1, 2]), "a date"),
    (lambda: cl.Sample(sparse.eye_array(2), [1, 2]), "sparse matrix.*toarray"),
    (lambda: cl.Neighbors(S, cl.Sample(S.features + 1, S.targets), 0), "differ in row 1"),
    (lambda: cl.Neighbors(S, PAIR.S_prime, 2), "differ in row 0"),
    (lambda: cl.Neighbors(S, cl.Sample([1], [1]), 0), "differ in size"),
    (lambda: cl.prox_step(cl.Absolute(), Z, [0, 1], 1e160, cl.Ball(1)), "limit is 1e50"),
    (lambda: cl.stability_bound(1e200, 5, [1]), r"L has the value 1e\+200"),
    (lambda: cl.Ball(1).project([1e200, 0]), "Scale it down"),
    (lambda: cl.Ball(1e-200), "Scale it up"),
    (lambda: simulate_example(decay=-10), "1 . eta . decay > 0"),
    (lambda: simulate_example(etas=[0.9] * 99, decay=-1), "magnify"),
    (lambda: cl.constant_steps_bound(1, 5, 0.9, 10**6, decay=-1), "magnify"),
    (lambda: simulate_example(batch=0), "batch must be an integer, at least 1; got 0"),
    (lambda: cl.explicit_bound(1, 5, [1], decay=0.1), "No bound is proved"),
    (lambda: cl.high_probability_bound(1, 5, [1], 1), "between 0 and 1"),
    (lambda: cl.gaussian_sigma(1, 500, 1e-5), "epsilon must be at most 100; got 500"),
    (lambda: cl.Sample([[1], [np.nan]], [1, 1]), r"\(NaN\) in column 0, row 1 .* Remove"),
    (lambda: cl.Sample([[1], [2]], [1, None]), "missing value in row 1"),
    (lambda: cl.Sample([[1], [2]], ["male", "female"]), "text 'male' in row 0.*np.where"),
    (lambda: cl.Sample([[1], [2, 3]], [1, 1]), "equal length"),
    (lambda: cl.Sample(np.array([1j]), [1]), "complex"),
    (lambda: cl.Sample(np.ma.masked_less([1, 2], 2), [1, 1]), "masked"),
    (lambda: cl.Sample(pd.DataFrame({"x": [1, pd.NA]}), [1, 1]), "missing|NaN"),
    (lambda: cl.Sample(np.ones((3, 2)), np.ones(2)), r"Give shapes \(n, d\) and \(n,\)"),
    (lambda: cl.Sample(pd.Series([1, 2])[::-1], pd.Series([1, 2])), "different row labels"),
    (lambda: cl.Sample(pd.date_range("2020", periods=2), [1, 2]), "date or time"),
    (lambda: cl.Sample([1e200], [1]), "Scale it down"),
    (lambda: cl.Box([0, 0], 1).project([5]), "2 coordinates"),
    (lambda: cl.Sample([], []), "at least one"),
    (lambda: S.neighbors(3, Z), "from 0 to 2"),
    (lambda: S.neighbors(-1, Z), "k must be an integer from 0 to 2; got -1"),
    (lambda: S.neighbors(0.5, Z), "k must be an integer.*got 0.5"),
    (lambda: S.neighbors(0, ([1], 1)), "Give it 2 features"),
    (lambda: S.neighbors(0, [1, 0, 1]), r"z must be a pair.*got \[1, 0, 1\]"),
    (lambda: cl.constant_steps(0, 3), "must be positive"),
    (lambda: cl.harmonic_steps(1, 2.5), "T must be an integer.*got 2.5"),
    (lambda: cl.prox_step(cl.Hinge(), Z, [0, 0], -1), "must be positive"),
    (lambda: cl.prox_step(cl.Hinge(), Z, [0, np.inf], 1), "value inf"),
    (lambda: cl.prox_step(cl.Hinge(), S, np.zeros((2, 2)), 1), "equally many"),
    (lambda: cl.prox_step(cl.Logistic(), ([1], 0), [0], 1), r"2 \* y - 1"),
    (lambda: simulate_example(pair=S.neighbors(0, ([1, 0], 0))), r"2 \* y - 1"),
    (lambda: simulate_example().loss_difference(([1, 0], 0)), r"2 \* y - 1"),
    (lambda: simulate_example(etas=[0.1, 0]), r"etas\[1\] must be positive; got 0"),
    (lambda: simulate_example(etas=0.1), "constant_steps"),
    (lambda: simulate_example(cl.Hinge), "with the parentheses"),
    (lambda: simulate_example(sampler=cl.Reshuffling), "with the parentheses"),
    (lambda: simulate_example(pair=S), "neighbors"),
    (lambda: simulate_example(trials=0), "at least 1"),
    (lambda: simulate_example(seed=-1), "seed"),
    (lambda: simulate_example(C=cl.Ball(1), w1=[3, 0]), "outside"),
    (lambda: simulate_example(C=cl.Box([0] * 3, 1)), "3 coordinates"),
    (lambda: simulate_example(update=lambda *_: None), "returned None"),
    (lambda: simulate_example(update=lambda *_: [1, 2, 3]), "Return the new w"),
    (lambda: simulate_example(sampler=cl.Weighted([0.5, 0.5])), r"Give shape \(3,\) or \(2, 3\)"),
    (lambda: cl.Weighted([1, 2]), "Divide them by their sum"),
    (lambda: cl.Weighted([1.5, -0.5]), "negative"),
    (lambda: cl.harmonic_steps(-0.1, 3), "eta0 must be positive; got -0.1"),
    (lambda: cl.harmonic_steps_bound(1, 5, -2, 3), "eta0 must be positive; got -2"),
    (lambda: cl.Box(1, 0), "empty"),
    (lambda: cl.Box(np.nan, 0), "NaN"),
    (lambda: cl.Ball(-1), "must be positive"),
    (lambda: cl.Pinball(2), "from 0 to 1"),
    (lambda: cl.Huber(0), "must be positive"),
    (lambda: cl.stability_bound(-1, 5, [1]), "L must be nonnegative; got -1"),
    (lambda: cl.coordinate_bounds(1, [1], np.eye(2)), "one row for each step"),
    (lambda: cl.pathwise_bound(1, [1, 1], [3, 0]), "runs.hits"),
    (lambda: cl.train_many(cl.Hinge(), S, [[0, 3]], [1]), "from 0 to 2"),
    (lambda: cl.examples.wedge(5), "even number"),
    (
        lambda: cl.enumerate_runs(cl.Hinge(), PAIR, [1] * 14),
        "4,782,969 outcomes.*limit is 2,000,000",
    ),
    (lambda: cl.enumerate_runs(cl.Hinge(), PAIR, np.ones(10**6)), r"about 10\^477121"),
    (lambda: cl.Reshuffling().outcomes(1000, 1000), "limit"),
    (lambda: simulate_example(trials=10**9), "GB of memory; the limit is 1 GB"),
    (lambda: cl.Hinge().value(np.ones((10**5, 1, 1)), (np.ones((999, 1)), np.ones(999))), "GB of"),
    (
        lambda: cl.Hinge().subgradient(np.ones((999, 1, 99)), (np.ones((999, 99)), np.ones(999))),
        "GB",
    ),
    (lambda: cl.examples.opposite_slopes(10**9), "Lower n"),
    (lambda: cl.train_many(cl.Hinge(), S, [[0]] * 10**4, [1] * 10**4), "keep_paths=False"),
    (lambda: cl.Sample(FRAME.bill.set_axis([7, 7]), [1, 1]), r"row 1 \(counted from 0"),
    (lambda: cl.constant_steps(1, 10**12), "GB of memory"),
]


@pytest.mark.parametrize(
    ("call", "message"), INVALID_CALLS, ids=[message for _, message in INVALID_CALLS]
)
def test_invalid_input_raises_descriptive_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_equivalent_input_types_give_equal_samples():
    frame = pd.DataFrame({"x": [1, 2], "y": [3, 4]}, index=[7, 5])
    for features, targets in [
        (frame[["x"]], frame["y"]),
        (frame["x"], frame[["y"]]),
        ((1, 2), range(3, 5)),
    ]:
        sample = cl.Sample(features, targets)
        assert (sample.features.tolist(), sample.targets.tolist()) == ([[1], [2]], [3, 4])


def test_sample_copies_input_arrays():
    features = np.ones((2, 1))
    sample = cl.Sample(features, [1, 1])
    features[0] = 9
    assert sample.features[0] == 1
