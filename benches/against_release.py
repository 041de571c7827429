"""Sets the pure-Rust backend beside the libtorch one of 0.1.0, on models that 0.1.0 trains.

Build commit da16707 with `cargo build --release --bins --examples`, and this one with
`cargo build --release --workspace --all-features --bins --examples` and, for the light program,
`cargo build --release --package nilm-cli --target-dir target/light`. Needs numpy and pandas.
"""

import argparse
import json
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from compare import RELEASE, row, timed

LIGHT = RELEASE.parent / "light" / "release" / "nilm"
# Holds oneDNN, libtorch and our backend to AVX2.
AVX2 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2", "NILM_MAX_LANES": "8"}
# The cells that a tile of the default model keeps, and all its cells.
KEPT, TILE = 1792, 2048


def run(*command: object, env: dict[str, str] | None = None) -> bytes:
    environment = {**os.environ, **(env or {})}
    return subprocess.run([*map(str, command)], check=True, capture_output=True, env=environment).stdout


def rates(builds: list[Path], *job: str, env: dict[str, str] | None = None) -> list[float]:
    """Each build's best rate of three, taking turns."""
    turns = [[json.loads(run(build / "examples/stopwatch", *job, env=env)) for build in builds] for _ in range(3)]
    return [max(next(iter(result.values())) for result in own) for own in zip(*turns)]


def cpu_seconds(*command: object) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run(*command)
    return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def write(name: str, mains: pd.Series, rows: int, section: int | None = None) -> str:
    """So many minutes of the mains from time zero, with a gap after each section."""
    minutes = np.arange(rows)
    minutes += 30 * (minutes // (section or rows))
    pd.DataFrame({"time": 60 * minutes, "mains": np.resize(mains, rows)}).to_csv(name, index=False)
    return name


def multiplications(model: str) -> float:
    """Those that the backend makes for each row. It skips nearly all of the stem's, and half of a block's."""
    content = Path(model).read_bytes()
    tensors = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    total = 0.0
    for name, tensor in tensors.items():
        if name.endswith("weight") and not name.startswith("stem"):
            steps_per_cell = 1 / 4 if name.startswith(("level1", "lstm")) else 1
            total += np.prod(tensor["shape"]) * steps_per_cell * (1 / 2 if "coder" in name else 1)
    return total * TILE / KEPT


def compare(old: Path, recording: Path) -> None:
    builds, mains = [old, RELEASE], pd.read_csv(recording)["mains"]
    Path("short.toml").write_text("steps = 300")
    for name, flags in {"default": [], "live": ["--look-ahead", "60"], "paper": ["--preset", "paper"]}.items():
        run(old / "nilm", "train", recording, "--config", "short.toml", "--out", name, *flags)

    row("job", "0.1.0", "now", "ratio")
    for model, rows in (("default", 20_000), ("default", 2_000_000), ("paper", 20_000)):
        for width, env in (("widest", None), ("AVX2", AVX2)):
            before, now = rates(builds, "predict", model, write("rows.csv", mains, rows), env=env)
            row(f"{model}, {rows} rows, {width} vectors (rows/s)", round(before), round(now), now / before)
            if rows == 2_000_000 and env is None:
                square = np.ones((4000, 4000), np.float32)
                peak = 4000**3 / timed(lambda: square @ square)[0]  # noqa: B023
                row("share of NumPy's f32 matrix product", "", now * multiplications(model) / peak, "")
    before, now = rates(builds, "stream", "live", write("rows.csv", mains, 1000))
    row("live samples/s on one core", round(before), round(now), now / before)

    programs, short = (old / "nilm", LIGHT), write("rows.csv", mains, 30_000, section=10)
    before, now = (cpu_seconds(program, "disaggregate", "default", short, "--out", "out.csv") for program in programs)
    row("3,000 sections of 10 rows (CPU s)", before, now, before / now)
    few = write("rows.csv", mains, 10)
    before, now = (timed(lambda: run(p, "disaggregate", "default", few, "--out", "out.csv"))[0] for p in programs)  # noqa: B023
    row("a whole run on 10 rows (ms)", 1000 * before, 1000 * now, before / now)
    row("the light program (MB)", "", LIGHT.stat().st_size / 1e6, "")

    for model in ("default", "live", "paper"):
        source = write("rows.csv", mains, 20_000)
        for index, program in enumerate(programs):
            run(program, "disaggregate", model, source, "--out", f"{index}.csv")
        row(
            f"{model}: largest difference (W)",
            "",
            float((pd.read_csv("0.csv") - pd.read_csv("1.csv")).abs().max().max()),
            "",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="the target/release folder of 0.1.0")
    parser.add_argument("recording", type=Path, help="a CSV file in nilm's layout, at 60 s, without reactive power")
    args = parser.parse_args()
    old, recording = args.old.resolve(), args.recording.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compare(old, recording)


if __name__ == "__main__":
    main()
