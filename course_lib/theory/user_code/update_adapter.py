"""Execution of a user-defined update, with per-run state and noise shared by coupled runs."""

import copy
import inspect
import reprlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from course_lib.theory.arrays import Array
from course_lib.theory.constraints import Constraint
from course_lib.theory.inputs import tables
from course_lib.theory.inputs.memory import check_memory_limit
from course_lib.theory.losses import Loss
from course_lib.theory.numerics import divergence
from course_lib.theory.numerics.batches import Observations
from course_lib.theory.updates import Update
from course_lib.theory.user_code.independence import (
    RowIndependenceCheck,
    check_first_step,
    check_steps_equal,
)


@dataclass(frozen=True)
class batched:
    """Decorator that declares an update to be vectorized over runs.

    The update then receives a, y and w with one row for each run, and must treat the rows
    independently. With or without this decorator, an update may declare a parameter ``state``, a
    dict that persists between steps, and ``rng``, a generator whose noise coupled runs share.

    Parameters
    ----------
    update : callable
        Function ``(loss, z, w, eta, C)`` that returns the next iterates, of shape (runs, d).

    Examples
    --------
    >>> import course_lib as cl
    >>> @cl.batched
    ... def apply_step(loss, z, w, eta, C):
    ...     return C.project(w - eta * loss.subgradient(w, z))
    >>> example = cl.examples.opposite_slopes(5)
    >>> cl.enumerate_runs(example.loss, example.pair, [0.2], update=apply_step).final_distance()
    0.08 (exact)
    """

    update: Update

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.update(*arguments, **keywords)


def get_injected_parameters(update: Update) -> set[str]:
    """Return which of `state` and `rng` are parameters of `update`."""
    function = update.update if isinstance(update, batched) else update
    return {"state", "rng"} & set(inspect.signature(function).parameters)


def check_update(update: Update, batch: int) -> None:
    """Raise ValueError if `update` is not callable, or is stateful with `batch` > 1."""
    if not callable(update):
        raise ValueError(
            f"update must be a function; got {reprlib.repr(update)}. "
            "Write update=prox_step, with no parentheses."
        )
    if batch > 1 and "state" in get_injected_parameters(update):
        raise ValueError(
            f"batch must be 1 if update has a parameter state; got {batch}. "
            "Stateful steps cannot be averaged. Use batch=1."
        )


class UserUpdateAdapter:
    """Adapts an update to a batch step on `runs_per_trial` equal blocks of coupled runs."""

    def __init__(
        self, update: Update, runs: int, runs_per_trial: int, rng: np.random.Generator
    ) -> None:
        self.update, self.step_count, trials = update, 0, runs // runs_per_trial
        # An unbatched function may accept a batch and be silently wrong, so call it per row.
        self.row_groups: list[Any]
        if isinstance(update, batched):
            self.row_groups = [slice(i, i + trials) for i in range(0, runs, trials)]
        else:
            check_memory_limit(
                250 * runs, "Calling update run by run", "Use fewer trials, or @batched."
            )
            self.row_groups = list(range(runs))
        self.row_checks: list[RowIndependenceCheck] = []
        self.injected: list[dict[str, Any]] = [{} for _ in self.row_groups]
        parameter_names = get_injected_parameters(update)
        if "state" in parameter_names:
            self.injected = [{"state": {}} for _ in self.row_groups]
        if "rng" in parameter_names:
            seeds = rng.integers(2**63, size=len(self.row_groups) // runs_per_trial, dtype=np.int64)
            for injected, seed in zip(self.injected, np.tile(seeds, runs_per_trial), strict=True):
                injected["rng"] = np.random.default_rng(seed)

    def __call__(self, loss: Loss, z: Observations, w: Array, eta: float, C: Constraint) -> Array:
        def call_update(a: Array, y: Array, w: Array, injected: dict[str, Any]) -> Array:
            # Pass copies, since `update` may mutate its arguments.
            result = self.update(loss, (a.copy(), y.copy()), w.copy(), eta, C, **injected)
            return _validate_update_result(result, w)

        # At power-of-two steps and every 64th step, call `update` twice to detect hidden state.
        self.step_count += 1
        should_check = self.step_count.bit_count() == 1 or self.step_count % 64 == 63
        saved_arguments = copy.deepcopy(self.injected[:32]) if should_check else []
        a, y, block = z.a, z.y, self.row_groups[0]
        if should_check and isinstance(self.update, batched):
            if self.step_count == 1:
                check_first_step(call_update, a[block], y[block], w[block], self.injected[0])
            self.row_checks.append(
                RowIndependenceCheck(self.injected[0], step_index=self.step_count)
            )

        pairs = zip(self.row_groups, self.injected, strict=True)
        updated = np.concatenate([call_update(a[i], y[i], w[i], injected) for i, injected in pairs])
        _check_unexpected_nan(w, updated)

        for i, injected in zip(self.row_groups, saved_arguments, strict=False):
            check_steps_equal(call_update(a[i], y[i], w[i], injected), updated[i], w[i])
        for row_check in self.row_checks:
            row_check.check_step(call_update, a, y, w, updated, C, trials=block.stop)
        self.row_checks = [row_check for row_check in self.row_checks if row_check.remaining_steps]
        return updated


def _validate_update_result(result: Any, w: Array) -> Array:
    """Return a copy of `result` with one row for each row of `w`."""
    if result is None:
        raise ValueError("update returned None. End it with `return` and the new w.")
    result = tables.to_real_array(result, "The result of update")
    if result.size != w.size:
        raise ValueError(
            f"update returned shape {result.shape}. Return the new w, of shape {w.shape}."
        )
    return result.reshape(-1, w.shape[-1]).copy()


def _check_unexpected_nan(w: Array, updated: Array) -> None:
    """Raise ValueError for a NaN that was not preceded by overflow, and so is a bug."""
    if np.isnan(updated.max()):
        unexpected = (
            np.isnan(updated).any(axis=1)
            & ~np.isinf(updated).any(axis=1)
            & ~divergence.is_diverged(w)
        )
        if unexpected.any():
            raise ValueError(
                f"The result of update has a missing value (NaN), from w = {w[unexpected][0]}. "
                "Look for 0/0, as when a subgradient of 0 is divided by its length."
            )
