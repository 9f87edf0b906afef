"""A killed process leaves no user data in the system's temporary directory."""

import gzip
import os
import subprocess
import sys
import zipfile

import polars as pl
import pytest

from pipeline.core.paths import PROJECT_ROOT
from pipeline.storage.staging import create_staging_directory, remove_stale_staging

CSV_CONTENT = "text,time\n请联系13800000000,2021-07-20 10:00\n".encode()


def run_until_killed(code, system_temporary_directory):
    """`os._exit` skips `finally` blocks and finalizers, as a kill does."""
    system_temporary_directory.mkdir()
    environment = os.environ | dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(system_temporary_directory))
    process = subprocess.run(
        [sys.executable, "-c", f"import os\n{code}\nos._exit(9)"], cwd=PROJECT_ROOT, env=environment
    )
    assert process.returncode == 9


@pytest.mark.parametrize("member", ["a.csv.gz", "a.parquet"])
def test_kill_during_an_import_leaves_no_unpacked_copy(tmp_path, member):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive, archive.open(member, "w") as file:
        if member.endswith(".gz"):
            file.write(gzip.compress(CSV_CONTENT))
        else:
            pl.read_csv(CSV_CONTENT).write_parquet(tmp_path / member)
            file.write((tmp_path / member).read_bytes())
    code = (
        "from pathlib import Path\nfrom pipeline.storage.readers.tables import open_sheets\n"
        f"sheets = open_sheets(Path({str(tmp_path / 'a.zip')!r}))\nassert next(sheets).first.height == 1"
    )
    run_until_killed(code, tmp_path / "system")
    assert list((tmp_path / "system").iterdir()) == []


def test_stale_directory_is_removed_and_an_active_one_is_kept(tmp_path, workspace):
    code = (
        "from pipeline.storage.staging import create_staging_directory\n"
        "context = create_staging_directory()\n(context.__enter__() / 'killed.csv').write_text('a')"
    )
    with create_staging_directory() as directory:
        (directory / "active.csv").write_bytes(CSV_CONTENT)
        run_until_killed(code, tmp_path / "system")
        assert len(list(workspace.root.rglob("*.csv"))) == 2
        remove_stale_staging()
        assert [path.name for path in workspace.root.rglob("*.csv")] == ["active.csv"]
    assert list((workspace.root / "staging").iterdir()) == []
    assert list((tmp_path / "system").iterdir()) == []
