"""Slow results that the export computes once, so that no visitor's browser has to."""

import importlib
import json
import pkgutil
from collections.abc import Callable, Sequence
from functools import cache, wraps
from pathlib import Path
from typing import Any

RESULTS_FILE = Path(__file__).with_suffix(".json")  # exists only in the live site's copy

type Computation = Callable[[str], Any]

_registered: dict[str, tuple[Computation, str]] = {}  # each function and argument, by key


def precompute_for_site(arguments: Sequence[str]) -> Callable[[Computation], Computation]:
    """Cache a function of one string, whose result is JSON, and ship it for each of `arguments`."""

    def decorate(compute: Computation) -> Computation:
        prefix = f"{compute.__module__}.{compute.__name__}:"
        _registered.update({prefix + argument: (compute, argument) for argument in arguments})

        @cache
        @wraps(compute)
        def load_or_compute(argument: str) -> Any:
            results = json.loads(RESULTS_FILE.read_bytes()) if RESULTS_FILE.exists() else {}
            return results[prefix + argument] if prefix + argument in results else compute(argument)

        return load_or_compute

    return decorate


def compute_site_results(package_name: str) -> bytes:
    """Return the content of `RESULTS_FILE` for the functions in the package `package_name`."""
    package = importlib.import_module(package_name)
    for module in pkgutil.walk_packages(package.__path__, f"{package_name}."):
        importlib.import_module(module.name)
    results = {key: compute(argument) for key, (compute, argument) in sorted(_registered.items())}
    return json.dumps(results).encode()
