"""Spot checks that a user-defined update has independent rows, and no hidden state or noise."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np

from course_lib.theory.arrays import Array
from course_lib.theory.constraints import Constraint
from course_lib.theory.inputs.validation import MAX_MAGNITUDE

type InjectedArguments = dict[str, Any]  # `state` and `rng`, if the update declares them
type UpdateCall = Callable[
    [Array, Array, Array, InjectedArguments], Array
]  # (a, y, w, injected) → w

HIDDEN_STATE_MESSAGE = (
    "update depends on more than its arguments, so its runs would be mixed up. For memory, add a "
    "parameter named state, and keep it in that dict. For noise, add a parameter named rng, and "
    "draw from that. Under @batched, treat each row on its own, and draw the same amount of noise "
    "whatever the data."
)
MIXED_ROWS_MESSAGE = (
    "update mixes its rows: one run's step changed with the data of the others. Under @batched "
    "each row is a run of its own, so work along the last axis, as in "
    "np.linalg.norm(g, axis=1, keepdims=True), or remove @batched. For memory, use a parameter "
    "named state. For noise, use one named rng, and draw the same amount whatever the data."
)


def check_steps_equal(
    repeated: Array, result: Array, w: Array, message: str = HIDDEN_STATE_MESSAGE
) -> None:
    """Raise ValueError if two results of a step from `w` differ beyond rounding error.

    Diverged runs are ignored.
    """
    size = (np.abs(result) + np.abs(w)).max(axis=-1, keepdims=True)
    if np.any((size <= MAX_MAGNITUDE) & ~(np.abs(repeated - result) <= 1e-9 * size)):
        raise ValueError(message)


def check_equal_before_first_hit(distances: Array, hits: Array, w: Array) -> None:
    """Raise ValueError if coupled runs differ before their first hit."""
    before_first_hit = ~np.logical_or.accumulate(hits, axis=1)
    if (distances[:, 1:] > 1e-9 * np.abs(w).max())[before_first_hit].any():
        raise ValueError(HIDDEN_STATE_MESSAGE)


def check_first_step(
    call_update: UpdateCall, a: Array, y: Array, w: Array, injected: InjectedArguments
) -> None:
    """Compare a batched update on one row and on all rows, while its state is empty."""
    single_arguments, batch_arguments = copy.deepcopy(injected), copy.deepcopy(injected)
    single_result = call_update(a[:1], y[:1], w[:1], single_arguments)
    batch_result = call_update(a, y, w, batch_arguments)
    if "rng" not in injected:
        check_steps_equal(single_result, batch_result[:1], w[:1], MIXED_ROWS_MESSAGE)
        return
    initial_state, single_state, batch_state = (
        e["rng"].bit_generator.state for e in (injected, single_arguments, batch_arguments)
    )
    if len(w) > 1 and initial_state != single_state == batch_state:
        raise ValueError(
            "update gives all its rows the same noise, so the trials would not be independent. "
            "Under @batched, draw for each row, as in rng.normal(size=w.shape)."
        )


class RowIndependenceCheck:
    """Repeats three steps of a batched update with two of every three rows perturbed.

    Shapes and noise are unchanged, so the unperturbed rows must give the same result. Rows that
    mix through `state` are detectable only after more than one step.
    """

    def __init__(self, injected: InjectedArguments, step_index: int) -> None:
        self.injected = copy.deepcopy(injected)
        self.step_index = step_index
        self.remaining_steps = 3

    def check_step(
        self,
        call_update: UpdateCall,
        a: Array,
        y: Array,
        w: Array,
        result: Array,
        C: Constraint,
        trials: int,
    ) -> None:
        """Raise ValueError if perturbing the other rows changes a row of `result`."""
        unchanged = np.arange(trials) % 3 == self.step_index % 3
        # The perturbed data must be valid: an observed target, and a point of C.
        target, scale = (y.min(), 7.0) if self.remaining_steps % 2 else (y.max(), -0.1)
        a, y, w, result = a[:trials], y[:trials], w[:trials], result[:trials]
        perturbed_result = call_update(
            np.where(unchanged[:, None], a, scale * a),
            np.where(unchanged, y, target),
            np.where(unchanged[:, None], w, C.project_unchecked(scale * (w + a))),
            self.injected,
        )
        check_steps_equal(
            perturbed_result[unchanged], result[unchanged], w[unchanged], MIXED_ROWS_MESSAGE
        )
        self.remaining_steps -= 1
