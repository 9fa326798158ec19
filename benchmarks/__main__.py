"""Time Leadline and its peers. LEADLINE_DATA is the directory of real data."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks import stages, workflows
from leadline.core.parallel import set_thread_count

# Each case takes the data directory and an empty working directory, and yields lines of results.
CASES = stages.CASES | workflows.CASES

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; default: all")
case_names = parser.parse_args().cases or list(CASES)
if unknown_names := [name for name in case_names if name not in CASES]:
    parser.error(f"unknown case {', '.join(unknown_names)}: expected any of {', '.join(CASES)}")
if "LEADLINE_DATA" not in os.environ:
    parser.error("LEADLINE_DATA is not set: set it to the directory of real data (docs/data.md)")
data_directory = Path(os.environ["LEADLINE_DATA"]).resolve()
set_thread_count(workflows.CORE_COUNT)
for name in case_names:
    with tempfile.TemporaryDirectory() as working_directory:
        for line in CASES[name](data_directory, Path(working_directory)):
            print(f"{name}: {line}", flush=True)
