"""The memory limit, checked before an operation allocates."""

MEMORY_LIMIT = 10**9  # bytes


def check_memory_limit(float_count: float, operation: str, remedy: str) -> None:
    """Raise ValueError if `float_count` 8-byte values exceed `MEMORY_LIMIT`."""
    if 8 * float_count > MEMORY_LIMIT:
        raise ValueError(
            f"{operation} would need about {8 * float_count / 1e9:,.2f} GB of memory; "
            f"the limit is {MEMORY_LIMIT / 1e9:g} GB. {remedy}"
        )
