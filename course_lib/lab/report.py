"""The result of a study, with its text summary and figure."""

from dataclasses import dataclass
from typing import Any

import numpy as np

import course_lib as cl
from course_lib.display import Axis, Demo, Panel, Pen, Readout, text, ticks
from course_lib.display.pen import round_up_limit
from course_lib.display.style import BOUND, CONTEXT, MEASURED, REPLACED
from course_lib.theory.arrays import Array, Indices
from course_lib.theory.experiments.guarantees import (
    Guarantee,
    compute_lipschitz_constant,
    find_guarantee,
)
from course_lib.theory.inputs.tables import format_row_label
from course_lib.theory.numerics.vectors import norm
from course_lib.theory.training import SGD


@dataclass(frozen=True, eq=False)
class Study:
    """The result of `study`. An "effect" is the leave-one-out influence of a row.

    Attributes
    ----------
    S : Sample
        The data.
    sgd : SGD
        The hyperparameters.
    labels : pandas.Index or None
        The data frame's index.
    trials : int
        Number of trials in the first measurement.
    rows : ndarray of shape (m,)
        The measured rows, by descending first estimate. Close ranks are not significant.
    effects : ndarray of shape (m,)
        For each of `rows`, the largest mean Δ over the test rows.
    top : ndarray
        The rows whose rank was confirmed on independent indices; possibly empty.
    confirmed : dict of int to Estimate
        For each finalist, its influence estimated on independent indices.
    test_rows : dict of int to int
        For each finalist, the row whose loss it changes most.

    Examples
    --------
    >>> import course_lib as cl
    >>> from course_lib.lab import study
    >>> etas, sampler = [0.1] * 6, cl.Reshuffling()
    >>> result = study([0.5, -2.0, 1.0], [1, 1, -1], cl.Linear(), etas, sampler=sampler)
    >>> result.top.tolist()
    [1]
    """

    S: cl.Sample
    sgd: SGD
    labels: Any
    trials: int
    rows: Indices
    effects: Array
    top: Indices
    confirmed: dict[int, cl.Estimate]
    test_rows: dict[int, int]

    @property
    def L(self) -> float:
        """The Lipschitz constant of the loss on the sample; for `Squared`, on the ball `C`."""
        return compute_lipschitz_constant(self.sgd, self.S)

    @property
    def worst(self) -> cl.Estimate:
        """The independent re-estimate for rows[0]; the maximum of noisy means is biased upward."""
        return self.confirmed[self.rows[0]]

    @property
    def bound(self) -> float:
        """The bound for rows[0]."""
        return self._find_guarantee(self.rows[0]).value

    def __repr__(self) -> str:
        S, etas = self.S, self.sgd.etas
        screening_summary = (
            f"Screened all {S.n:,} rows, and left out the likeliest {len(self.rows)} in turn."
        )
        lines = [
            f"Data: n = {S.n:,}, d = {S.d}, L = {self.L:.3g}.",
            f"Training: T = {len(etas):,}, step-size budget {etas.sum():.3g}, {self.trials:,} trials.",
            "Left out every row in turn, and measured its influence."
            if len(self.rows) == S.n
            else screening_summary,
        ]
        if self.top.size:
            lines.append("A second measurement confirms these rows (close ranks may swap):")
            lines += map(self._describe_influence, self.top)
        else:
            lines.append(f"A second measurement confirms no row. {self._explain_empty_top()}")
            lines.append("This row ranked first, perhaps by chance. Its second measurement:")
            lines.append(self._describe_influence(self.rows[0]))
        lines.append(
            "An influence estimates a lower bound on the stability. "
            f"Upper bound for row {self._format_row(self._leading_row)}: "
            f"{self._find_guarantee(self._leading_row)}."
        )
        lines.append(self._describe_row_labels())
        return "\n".join(lines)

    def picture(self) -> bytes:
        """Render the influence of each measured row, and the bound.

        Returns
        -------
        bytes
            A PNG image.

        Examples
        --------
        >>> import course_lib as cl
        >>> from course_lib.lab import study
        >>> etas, sampler = [0.1] * 6, cl.Reshuffling()
        >>> result = study([0.5, -2.0, 1.0], [1, 1, -1], cl.Linear(), etas, sampler=sampler)
        >>> result.picture()[1:4]
        b'PNG'
        """
        return self._build_demo().still()

    def _draw_ranking(self, pen: Pen) -> None:
        """Draw the sorted influences and the bound on a panel with a logarithmic y axis."""
        effects = np.sort(self._get_best_estimates())[::-1]
        bound = self._find_guarantee(self._leading_row).value
        largest = effects[0] or 1.0
        pen.xlim(-0.03 * len(effects), len(effects) + 1)
        pen.ylim(largest / 300, 3 * max(largest, bound if bound < np.inf else 0))
        pen.line(np.arange(1, len(effects) + 1), np.maximum(effects, largest * 1e-6), MEASURED)
        if bound < np.inf:
            pen.hline(bound, BOUND)
            pen.label_curve(
                f"bound for row {text.escape_label(self._format_row(self._leading_row)[:16])}"
            )

    def _ipython_display_(self) -> None:
        print(self)
        self._build_demo()._ipython_display_()

    @property
    def _leading_row(self) -> int:
        return int([*self.top, self.rows[0]][0])

    def _format_row(self, row: int) -> str:
        return format_row_label(row, self.labels)

    def _describe_row_labels(self) -> str:
        if self.labels is None:
            return "Rows are counted from 0."
        if self.labels.is_unique:
            return "Rows are named by the data frame's index."
        return "The data frame's labels repeat, so rows are counted from 0, as in frame.iloc."

    def _describe_influence(self, row: int) -> str:
        test_label = self._format_row(self.test_rows[row])
        return f"  row {self._format_row(row)} moves the loss at row {test_label} by {self.confirmed[row]}"

    def _find_guarantee(self, row: int) -> Guarantee:
        return find_guarantee(self.sgd, self.S, row)

    def _get_best_estimates(self) -> Array:
        """Return each measured row's confirmed mean if it has one, else its first estimate."""
        initial_estimates = dict(zip(self.rows, self.effects, strict=True))
        return np.array(
            [
                self.confirmed[k].mean if k in self.confirmed else initial_estimates[k]
                for k in initial_estimates
            ]
        )

    def _explain_empty_top(self) -> str:
        """Return the likely reason why `top` is empty, with a remedy."""
        estimates = self.confirmed.values()
        max_kappa = self.sgd.etas.max() * norm(self.S.features).max() ** 2
        if not self.effects[0]:
            return "No row had any influence: check that the features are not all 0, and that C leaves room."
        if max_kappa > 20:
            return (
                f"The likely cause: one step can move a prediction by {max_kappa:.2g} times the slope, so "
                "the last few draws decide the model. Centre and scale the columns with constants, "
                "to about ±1, or take smaller steps."
            )
        if np.median([e.high - e.low - 0.4 * e.mean for e in estimates]) > 0:
            return f"The likely cause is noise. Try trials={4 * self.trials}, or smaller steps."
        return "The likely cause: many rows matter about equally. More trials may separate them."

    def _build_demo(self) -> Demo:
        n, effects, is_top = self.S.n, self._get_best_estimates(), np.isin(self.rows, self.top)
        tick_rows = [
            round(tick)
            for tick, _ in ticks.compute_ticks(0, max(1, n - 1), False, True)
            if tick < n
        ]
        tick_labels = {
            float(row): text.escape_label(self._format_row(row)[:10]) for row in tick_rows
        }

        def draw_influences(by_row: Pen, ranked: Pen) -> Readout:
            """Left: the leave-one-out influence of each measured row. Stars mark the confirmed rows.
            Right: the same influences in descending order, under the bound.
            """  # noqa: D205, DOC201  A demo's docstring is its visible description.
            by_row.ylim(0, round_up_limit(1.1 * effects.max()))
            by_row.dots(self.rows[~is_top], effects[~is_top], CONTEXT)
            by_row.dots(self.rows[is_top], effects[is_top], REPLACED)
            for row in self.top[:3]:
                label = text.escape_label(self._format_row(row)[:16])
                by_row.label([row, self.confirmed[row].mean], label, REPLACED, "n")
            self._draw_ranking(ranked)
            return Readout({}, "")

        y_label = r"mean of $\Delta$"
        panels = [
            Panel(
                "The influence of each row",
                Axis("row", -0.03 * n - 0.5, 1.03 * n, ticks=tick_labels),
                Axis(y_label),
            ),
            Panel("Against the bound", Axis("rank", whole=True), Axis(y_label, log=True)),
        ]
        legend = {"rows": (CONTEXT, "dots"), "confirmed": (REPLACED, "dots")}
        return Demo(draw_influences, "Leave-one-out influence", panels, legend, {})
