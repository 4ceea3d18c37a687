"""Common errors in computing 2L²Ση_t/n, and the feedback for each."""


def list_bound_errors(
    bound: float, L: float, *, n: int | None = None, T: int | None = None
) -> list[tuple[float, str]]:
    """Return the value that each error gives instead of `bound`, with its feedback.

    Pass `n` if the bound has the factor 1/n, and `T` if the step size is constant.
    """
    errors = [
        (
            bound / L,
            # Both errors give the same number, so one message has to name both.
            "You have $L$ where $L^2$ belongs, which gives the bound on the distance, not on the "
            "loss. A second factor $L$ turns distance into loss.",
        ),
        (
            bound / 2,
            r"The factor 2 is missing. At a hit both coupled runs move, each by up to $\eta L$.",
        ),
    ]
    if n is not None:
        errors.append((bound * n, "The factor $1/n$ is missing. It is the probability of a hit."))
    if T is not None:
        errors.append(
            (bound / T, r"You used one step size $\eta$ where the sum $\sum_t\eta_t$ belongs.")
        )
    return errors
