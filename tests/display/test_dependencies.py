"""Demos and questions import only what the live site has."""

import subprocess
import sys


def test_every_demo_and_question_runs_with_numpy_alone():
    code = """if True:
        import importlib, pkgutil, sys
        class Blocker:
            def find_spec(self, name, *_):
                if name.split(".")[0] not in {*sys.stdlib_module_names, "numpy", "course_lib"}:
                    raise ModuleNotFoundError(name)
        sys.meta_path.insert(0, Blocker())
        from course_lib import demos, practice
        from course_lib.display.session import Displayable
        from course_lib.practice import lessons
        practice.syllabus.publish_syllabus([])  # as the site does, so no notebook is read
        displayables = [practice.endless(), practice.progress()]
        for package in (demos, lessons):
            for entry in pkgutil.iter_modules(package.__path__):
                module = importlib.import_module(f"{package.__name__}.{entry.name}")
                displayables += [value for value in vars(module).values() if isinstance(value, Displayable)]
        print(sum(bool(displayable.create_state(str).render_view()) for displayable in displayables))
    """
    assert int(subprocess.check_output([sys.executable, "-c", code])) > 100
