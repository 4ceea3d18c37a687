"""python3 run.py benchmark [--quick] [SUITE ...]: print each metric and its baseline, from one run."""

import argparse
import importlib
import os
import platform
import time
from importlib.metadata import version

SUITES = ["simulation", "operations", "kernels", "loading", "controls"]

parser = argparse.ArgumentParser(prog="run.py benchmark", description=__doc__)
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {SUITES} (default: all)")
parser.add_argument("--quick", action="store_true", help="run only `controls`, on lesson 3")
options = parser.parse_args()
if options.quick and set(options.suites) - {"controls"}:
    parser.error(f"--quick applies only to controls, but got {options.suites}")
selected_suites = ["controls"] if options.quick else options.suites or SUITES
if unknown_suites := set(selected_suites) - set(SUITES):
    parser.error(f"SUITE must be one of {SUITES}, but got {sorted(unknown_suites)}")

print(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
package_names = ("numpy", "matplotlib", "jupyterlab", "anywidget", "ipympl", "scikit-learn")
print(", ".join(f"{name} {version(name)}" for name in package_names))
for suite in selected_suites:
    print(f"\n== {suite}", flush=True)
    start_time, module = time.perf_counter(), importlib.import_module(f"benchmarks.{suite}")
    module.main(**{"is_quick": True} if options.quick else {})
    print(f"({suite} took {time.perf_counter() - start_time:.0f} s)")
