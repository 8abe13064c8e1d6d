"""Release 0.1.0, as a baseline."""

import subprocess
import sys
import venv
from pathlib import Path

NAME = "release 0.1.0"
_COMMIT = "824e4b5"
_PROJECT = Path(__file__).resolve().parents[1]


def build_release(folder: Path) -> Path:
    """Installs it from this repository's history into an environment of its own. Returns its program."""
    print(f"Building {NAME}", file=sys.stderr)
    source, programs = folder / "release.tar.gz", folder / "release" / "bin"
    subprocess.run(["git", "archive", "--prefix=release/", "-o", source, _COMMIT], cwd=_PROJECT, check=True)
    venv.create(programs.parent, with_pip=True)
    constraints = _PROJECT / "constraints.txt"
    subprocess.run([programs / "pip", "install", "--quiet", "-c", constraints, source], check=True)
    return programs / "receipt-tui"
