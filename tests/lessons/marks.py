"""Selection of single marks from a scene, for the tests of several lessons."""

from tests.demo_helpers import find_named_marks


def get_last_mark(scene, name, kind="line"):
    """Return the last mark with this role name and kind."""
    return find_named_marks(scene, name, kind)[-1]
