"""The leave-one-out stability study of lesson 10, for any data set."""

import numpy as np
from numpy.typing import ArrayLike

import course_lib as cl
from course_lib.lab import influence, planning, screening
from course_lib.lab.planning import CONFIRMATION_TRIAL_FACTOR, FINALIST_COUNT, MAX_ROWS
from course_lib.lab.report import Study
from course_lib.theory.constraints import UNCONSTRAINED
from course_lib.theory.inputs import validation
from course_lib.theory.inputs.tables import get_frame_index
from course_lib.theory.losses import MarginLoss
from course_lib.theory.numerics.vectors import norm
from course_lib.theory.samplers import UNIFORM, create_generator
from course_lib.theory.training import SGD
from course_lib.theory.updates import Update


def study(
    features: ArrayLike,
    targets: ArrayLike,
    loss: cl.Loss,
    etas: ArrayLike,
    *,
    sampler: cl.Sampler = UNIFORM,
    update: Update = cl.prox_step,
    C: cl.Constraint = UNCONSTRAINED,
    trials: int | None = None,
    seed: int = 0,
) -> Study:
    """Rank the rows of a data set by their leave-one-out influence on the loss.

    The influence of row k is the maximum over test rows z of E|ℓ(w, z) − ℓ(w', z)|, where w' is
    trained on the same indices with the features of row k set to zero. `features` and `targets`
    may be arrays, lists or data frame columns. They are used as given: scale them by constants,
    and add a column of ones for an intercept.

    Parameters
    ----------
    features : array_like of shape (n, d) or (n,)
        Feature vectors a_i. A flat array means d = 1.
    targets : array_like of shape (n,)
        Targets y_i.
    loss : Loss
        The loss ℓ, such as ``Hinge()``.
    etas : array_like of shape (T,)
        Positive step sizes η_t.
    sampler : Sampler, default WithReplacement()
        Distribution of the index sequence.
    update : callable, default prox_step
        Function ``(loss, z, w, eta, C)`` that returns the next iterate. See `batched` for the
        optional parameters ``state`` and ``rng``.
    C : Constraint, default Reals()
        The closed convex feasible set.
    trials : int, optional
        Number of trials. The default draws each row 60 times on average.
    seed : int, default 0
        Seed of the random number generator.

    Returns
    -------
    Study
        The ranking, the confirmed estimates and the bound.

    Raises
    ------
    ValueError
        If an argument is invalid, all class labels are equal, a run diverges, or the study would
        exceed the work or memory limit.

    Examples
    --------
    >>> import course_lib as cl
    >>> from course_lib.lab import study
    >>> etas, sampler = [0.1] * 6, cl.Reshuffling()
    >>> result = study([0.5, -2.0, 1.0], [1, 1, -1], cl.Linear(), etas, sampler=sampler)
    >>> result.rows.tolist(), result.effects.round(2).tolist()
    ([1, 2, 0], [0.8, 0.4, 0.2])
    """
    S = cl.Sample(features, targets)
    sgd = SGD(loss, validation.validate_schedule(etas), sampler, update, C)
    rng = create_generator(seed)
    sgd.initialize_iterates(S)  # validates the loss and C against the data
    if isinstance(sgd.loss, MarginLoss) and np.ptp(S.targets) == 0:
        raise ValueError(
            f"Every label is {S.targets[0]:+g}, so there is nothing to classify. If you wrote "
            "np.where(y == label, 1, -1), check the label's spelling and capitals."
        )
    trials = (
        planning.compute_default_trials(S.n, sgd.T)
        if trials is None
        else validation.validate_positive_integer(trials, "trials")
    )
    plan = planning.plan_within_limits(S.n, S.d, sgd.T, trials, sampler)
    if plan.work > 3 * planning.TARGET_WORK or not (
        sgd.is_built_in or isinstance(sgd.update, cl.batched)
    ):
        print(
            f"Measuring {plan.rows} rows in {trials:,} trials. This can take minutes.", flush=True
        )

    row_indices = screening.select_candidate_rows(sgd, S, plan.rows, rng)
    candidate_test_rows = np.union1d(row_indices, np.argsort(-norm(S.features))[: MAX_ROWS // 4])

    means = influence.compute_mean_influences(sgd, S, row_indices, candidate_test_rows, trials, rng)
    rows = np.array(sorted(means, key=lambda k: -means[k].max()))
    effects = np.array([means[k].max() for k in rows.tolist()])
    test_rows = {
        k: int(candidate_test_rows[means[k].argmax()]) for k in rows[:FINALIST_COUNT].tolist()
    }

    confirmed = influence.estimate_influences(
        sgd, S, test_rows, CONFIRMATION_TRIAL_FACTOR * trials, rng
    )
    top = np.array(influence.select_significant_rows(confirmed), dtype=int)
    labels = get_frame_index(features, targets)
    return Study(S, sgd, labels, trials, rows, effects, top, confirmed, test_rows)
