"""Holds the default and the built-in model to accuracy floors on real recordings, since the tests' homes are simulated."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

TASK = "refit2-60s"
# The most MAE for each appliance, as a share of that of always guessing "off": about 1.4 times today's.
CEILINGS = {"kettle": 0.30, "dishwasher": 0.20, "washing_machine": 0.30}
# The same for the built-in model, in a house that it was not trained on.
BUILT_IN_CEILINGS = {"kettle": 0.50, "dishwasher": 0.42, "washing_machine": 0.53}


def is_within(ceilings: dict[str, float], *evaluate: str | Path) -> bool:
    report = json.loads(subprocess.check_output([*evaluate, "--json"]))
    rows = {row["name"]: row for row in report["appliances"]}
    errors = {name: rows[name]["model"]["mae"] / rows[name]["always_off"]["mae"] for name in ceilings}
    for name, ceiling in ceilings.items():
        print(f"{name}: {errors[name]:.3f} of the error of guessing off; the ceiling is {ceiling}")
    return all(errors[name] <= ceiling for name, ceiling in ceilings.items())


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
        if not is_within(CEILINGS, args.nilm, "evaluate", model, test):
            sys.exit("the default model has become less accurate")
    if not is_within(BUILT_IN_CEILINGS, args.nilm, "evaluate", args.data / TASK / "test-house20.csv.gz"):
        sys.exit("the built-in model has become less accurate")


if __name__ == "__main__":
    main()
