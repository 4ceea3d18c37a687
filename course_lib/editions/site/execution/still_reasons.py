"""Why a cell is a still: one phrase for the page, and details for the command's report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StillReason:
    summary: str  # follows "This cell", and is published
    detail: str = ""  # may hold paths and values, and is never published

    def __str__(self) -> str:
        return f"{self.summary} ({self.detail})" if self.detail else self.summary


NOTEBOOK_ONLY = StillReason("needs more than NumPy", "a cell is tagged notebook-only")
HIDDEN_CODE = StillReason(
    "needs code that is not published", "a cell is tagged remove-cell or remove-input"
)
UNSEEDED_RANDOM = StillReason("depends on unseeded random numbers", "give the generator a seed")
NEEDS_JUPYTER = StillReason("needs Jupyter")


def explain_difference(difference: str) -> StillReason:
    return StillReason("gives another result in a browser", difference)


def explain_failure(cause: str) -> StillReason:
    return StillReason("does not run in a browser", cause)


def explain_unpublished_data(file_names: list[str], location: str) -> StillReason:
    detail = (
        f"{location} reads {', '.join(file_names)}, but is not live; load it in a cell of its own"
    )
    return StillReason("needs data that is not published", detail)


def explain_error(error: dict[str, str], missing_names: dict[str, StillReason]) -> StillReason:
    """Explain an `error` in Pyodide. `missing_names` says why each undefined variable is so."""
    cause = f"{error['type']}: {error['message']}"
    match error["type"], error["name"]:
        case "ModuleNotFoundError", str(module):
            return NEEDS_JUPYTER if module == "IPython" else StillReason(f"needs {module}")
        case "NameError", name if name in missing_names:
            return missing_names[name]
        case "NameError", "get_ipython" | "_" | "__" | "In" | "Out":
            return NEEDS_JUPYTER
        case "FileNotFoundError", _:
            return StillReason(
                "needs data that is not published",
                f"{cause}; a live cell can read only files of up to 50 MB in the notebook's "
                "directory, by a relative path, that no still has written",
            )
    return explain_failure(cause)
