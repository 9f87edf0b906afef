"""Build the wheel, check its file list, and run it from outside the checkout."""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from pipeline.core.paths import PROJECT_ROOT

_PACKAGED_PREFIXES = ("app.py", "pipeline/", "pages/", "assets/", "sample_data/", ".streamlit/config.toml")
# The assertion fails if the editable install is imported instead of the wheel.
_SMOKE_TEST_SCRIPT = """
import sys
from guanchao.pipeline import cli
assert cli.__file__.startswith(sys.argv[1]), cli.__file__
sys.exit(cli.main(sys.argv[2:]))
"""


def main() -> None:
    """Build the wheel, compare its files with the tracked files, and analyse a demo with it."""
    tracked_files = subprocess.check_output(["git", "ls-files", "-z"], cwd=PROJECT_ROOT, text=True).split("\0")[:-1]
    with tempfile.TemporaryDirectory() as scratch_directory:
        source_directory, site_directory = Path(scratch_directory, "source"), Path(scratch_directory, "site")
        for name in tracked_files:
            (source_directory / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(PROJECT_ROOT / name, source_directory / name)
        subprocess.run(
            [sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", scratch_directory, source_directory],
            check=True,
        )
        with zipfile.ZipFile(next(Path(scratch_directory).glob("*.whl"))) as wheel:
            packaged_files = {name for name in wheel.namelist() if ".dist-info/" not in name}
            wheel.extractall(site_directory)
        expected_files = {f"guanchao/{name}" for name in tracked_files if name.startswith(_PACKAGED_PREFIXES)}
        if packaged_files != expected_files:
            sys.exit(
                f"missing from the wheel: {sorted(expected_files - packaged_files)}\n"
                f"not meant to ship: {sorted(packaged_files - expected_files)}"
            )
        sample_path = site_directory / "guanchao" / "sample_data" / "brand.zip"
        environment = {**os.environ, "PYTHONPATH": str(site_directory), "GUANCHAO_HOME": f"{scratch_directory}/home"}
        command = [
            sys.executable,
            "-c",
            _SMOKE_TEST_SCRIPT,
            str(site_directory),
            "analyze",
            str(sample_path),
            "--out",
            "out",
        ]
        subprocess.run(command, cwd=scratch_directory, env=environment, check=True)
        print(
            f"The wheel holds {len(packaged_files)} files and wrote "
            f"{sorted(path.name for path in Path(scratch_directory, 'out').iterdir())}"
        )


if __name__ == "__main__":
    main()
