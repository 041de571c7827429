"""Install libtorch and OpenBLAS into ./.native, and tell cargo where they are.

It needs no root and no conda. If LIBTORCH is set, only OpenBLAS is installed.
"""

import asyncio
import importlib
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FOLDER = Path(".native")
INSTALLER = "py-rattler==0.30.0"
# The release that `tch` in Cargo.toml links, in the build that shares one OpenBLAS with LAPACK.
LIBTORCH = "libtorch ==2.13.0 cpu_generic*"
OPENBLAS = "openblas"
CONFIG = Path(".cargo/config.toml")
SETTINGS = """[env]
LIBTORCH = { value = ".native", relative = true }
NILM_OPENBLAS = { value = ".native", relative = true }
"""


async def download(specs: list[str]) -> None:
    rattler = importlib.import_module("rattler")
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, FOLDER.resolve(), show_progress=sys.stderr.isatty())


def install(specs: list[str]) -> None:
    with tempfile.TemporaryDirectory() as tools:
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tools, INSTALLER]
        if subprocess.run(pip, check=False, env={**os.environ, "PIP_ROOT_USER_ACTION": "ignore"}).returncode:
            sys.exit(f"error: could not install {INSTALLER}; this needs pip (Debian: python3-pip) and a network")
        sys.path.insert(0, tools)
        asyncio.run(download(specs))


def main() -> None:
    own_libtorch = Path(os.environ.get("LIBTORCH", FOLDER)).resolve() != FOLDER.resolve()
    specs = [OPENBLAS] if own_libtorch else [OPENBLAS, LIBTORCH]
    # Written last, so that an interrupted install is done again.
    receipt = FOLDER / "installed.txt"
    if not (receipt.exists() and set(specs) <= set(receipt.read_text().splitlines())):
        print(f"installing {' and '.join(specs)} into {FOLDER}", file=sys.stderr)
        install(specs)
        (FOLDER / ".gitignore").write_text("*\n")
        receipt.write_text("\n".join(specs))
    if not CONFIG.exists():
        CONFIG.parent.mkdir(exist_ok=True)
        CONFIG.write_text(SETTINGS)
    elif "NILM_OPENBLAS" not in CONFIG.read_text():
        print(f"add this to {CONFIG}:\n\n{SETTINGS}", file=sys.stderr)


if __name__ == "__main__":
    main()
    # The installer's threads can crash the interpreter as it shuts down.
    os._exit(0)
