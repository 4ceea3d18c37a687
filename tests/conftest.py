import importlib
import os

import pytest


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--slow"):
        config.hook.pytest_deselected(items=[item for item in items if "slow" in item.keywords])
        items[:] = [item for item in items if "slow" not in item.keywords]


@pytest.fixture(scope="session")
def cp():
    """The cvxpy module. If it is missing, the test skips, or fails when REQUIRE_CVXPY is set."""
    if os.environ.get("REQUIRE_CVXPY"):
        return importlib.import_module("cvxpy")
    reason = "cvxpy is not installed: it needs osqp, which has no build for Python 3.15. Use 3.14."
    return pytest.importorskip("cvxpy", reason=reason)
