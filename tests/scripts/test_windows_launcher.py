import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.specifiers import SpecifierSet

from pipeline.core.errors import UserError
from pipeline.core.i18n import load_catalogue
from pipeline.core.paths import PROJECT_ROOT
from scripts import windows_launcher as launcher


@pytest.mark.parametrize(
    ("version", "expected"),
    [((3, 10, 11), False), ((3, 11, 4), False), ((3, 11, 5), True), ((3, 13, 9), True), ((3, 14, 0), False)],
)
def test_supported_versions_match_the_package_metadata(version, expected):
    specifier = SpecifierSet(
        tomllib.loads((PROJECT_ROOT / "pyproject.toml").read_text("utf-8"))["project"]["requires-python"]
    )
    assert launcher.is_supported_python(version, "win-amd64", False) == expected
    assert specifier.contains(".".join(map(str, version))) == expected


@pytest.mark.parametrize(("platform", "free_threaded"), [("win32", False), ("win-arm64", False), ("win-amd64", True)])
def test_builds_without_wheels_are_unsupported(platform, free_threaded):
    assert not launcher.is_supported_python((3, 13, 0), platform, free_threaded)


def test_launcher_imports_without_site_packages():
    subprocess.run([sys.executable, "-S", "-c", "import scripts.windows_launcher"], cwd=PROJECT_ROOT, check=True)


def test_launcher_messages_exist():
    keys = set(re.findall(r'"(launcher\.\w+)"', Path(launcher.__file__).read_text("utf-8")))
    assert keys == set(load_catalogue("launcher"))


def test_batch_file_has_crlf_line_endings():
    content = (PROJECT_ROOT / "guanchao.bat").read_bytes()
    assert content.count(b"\n") == content.count(b"\r\n") > 0


def test_long_path_is_refused_unless_windows_allows_it(monkeypatch):
    monkeypatch.setattr(launcher, "is_long_path_support_enabled", lambda: False)
    launcher.check_path_length(Path("观" * 66))
    with pytest.raises(UserError, match="67个字符"):
        launcher.check_path_length(Path("观" * 67))
    monkeypatch.setattr(launcher, "is_long_path_support_enabled", lambda: True)
    launcher.check_path_length(Path("观" * 67))


def test_missing_runtime_is_reported_with_its_download(monkeypatch, capsys):
    monkeypatch.setattr(launcher, "RUNTIME_LIBRARIES", ("absent140.dll",))
    assert launcher.main([]) == 1
    assert re.search(r"运行库.*absent140\.dll.*vc_redist\.x64\.exe", capsys.readouterr().out)


def test_pip_runs_again_only_after_a_failure_or_a_dependency_change(monkeypatch, tmp_path):
    for name in (".venv", "wheelhouse"):
        (tmp_path / name).mkdir()
    for name in ("requirements.txt", "constraints.txt"):
        (tmp_path / name).touch()
    pip_commands, exit_codes = [], iter([1, 0, 0])

    def run_command(command, cwd):
        if "pip" not in command:
            return 0
        pip_commands.append(command)
        return next(exit_codes)

    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    monkeypatch.setattr(launcher, "is_long_path_support_enabled", lambda: True)
    monkeypatch.setattr(subprocess, "call", run_command)
    with pytest.raises(UserError, match="wheelhouse"):
        launcher.install_dependencies(tmp_path)
    launcher.install_dependencies(tmp_path)
    launcher.install_dependencies(tmp_path)
    assert len(pip_commands) == 2
    (tmp_path / "constraints.txt").write_text("polars==2.2.0")
    launcher.install_dependencies(tmp_path)
    assert len(pip_commands) == 3
    assert all("--no-index" in command for command in pip_commands)
