"""Lookup of demos and questions by name: `demos.theorem.twin_paths`, `questions.theorem.compute`."""

import importlib
import pkgutil
from typing import Any

from course_lib.display.session import Displayable


def resolve_name(package: str, name: str) -> Any:
    """Import the lesson module `name` of `package`, or find the only displayable so named."""
    if name.startswith("_"):
        raise AttributeError(name)
    module_names = [
        entry.name for entry in pkgutil.iter_modules(importlib.import_module(package).__path__)
    ]
    if name in module_names:
        return importlib.import_module(f"{package}.{name}")
    attributes = {
        module_name: getattr(importlib.import_module(f"{package}.{module_name}"), name, None)
        for module_name in module_names
    }
    matches = {
        f"{module_name}.{name}": value
        for module_name, value in attributes.items()
        if isinstance(value, Displayable)
    }
    if len(matches) > 1:
        raise AttributeError(f"Several lessons have a {name!r}. Choose from {', '.join(matches)}.")
    if not matches:
        raise AttributeError(
            f"No lesson has a {name!r}. Begin with one of {', '.join(module_names)}."
        )
    return matches.popitem()[1]
