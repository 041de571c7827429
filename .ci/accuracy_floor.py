"""Holds the default model to an accuracy floor on a real recording, since the tests' homes are simulated."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

TASK = "refit2-60s"
# The most MAE for each appliance, as a share of that of always guessing "off": about 1.4 times today's.
CEILINGS = {"kettle": 0.30, "dishwasher": 0.20, "washing_machine": 0.30}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nilm", type=Path, help="the program, built with the feature `train`")
    parser.add_argument("data", type=Path, help=f"the folder that holds {TASK}")
    args = parser.parse_args()
    train, test = args.data / TASK / "train.csv.gz", args.data / TASK / "test.csv.gz"
    if not (train.exists() and test.exists()):
        print(f"NOT CHECKED: accuracy on real data, because {args.data / TASK} is absent")
        return
    with tempfile.TemporaryDirectory() as scratch:
        model = Path(scratch, "model.safetensors")
        subprocess.run([args.nilm, "train", train, "--out", model], check=True)
        report = json.loads(subprocess.check_output([args.nilm, "evaluate", model, test, "--json"]))
    errors = {row["name"]: row["model"]["mae"] / row["always_off"]["mae"] for row in report["appliances"]}
    for name, ceiling in CEILINGS.items():
        print(f"{name}: {errors[name]:.3f} of the error of guessing off; the ceiling is {ceiling}")
    if any(errors[name] > ceiling for name, ceiling in CEILINGS.items()):
        sys.exit("the default model has become less accurate")


if __name__ == "__main__":
    main()
