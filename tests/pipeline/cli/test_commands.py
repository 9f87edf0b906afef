import json
import re
import shutil
from datetime import datetime

import polars as pl
import pytest

from pipeline.cli import build_parser, main
from pipeline.core.i18n import use_language
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features.antecedents.case_files import load_example_cases
from pipeline.reporting.settings import Letterhead
from tests.support import build_sample_csv


@pytest.fixture(scope="module")
def export_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("export") / "洪水.csv"
    path.write_bytes(build_sample_csv(row_stride=40))
    return path


@pytest.fixture(scope="module")
def first_run_directory(export_path, tmp_path_factory):
    """Holds `home` and `out` of one `analyze` command with default options in an empty workspace."""
    directory = tmp_path_factory.mktemp("first_run")
    with pytest.MonkeyPatch.context() as patch, use_language("zh"):
        patch.setenv("GUANCHAO_HOME", str(directory / "home"))
        assert main(["analyze", str(export_path), "--out", str(directory / "out")]) == 0
    return directory


@pytest.fixture
def cached_workspace(first_run_directory, workspace):
    """This test's workspace, with the cached results of the first run."""
    shutil.copytree(first_run_directory / "home", workspace.root, dirs_exist_ok=True)
    return workspace


def test_a_repeated_run_dates_the_report_anew(export_path, cached_workspace, tmp_path, monkeypatch):
    for year in (2031, 2032):
        monkeypatch.setattr("pipeline.reporting.contents.get_current_time", datetime(year, 3, 4).astimezone)
        options = ["--out", str(tmp_path / "out"), "--report", "html", "--report-kind", "briefing"]
        assert main(["analyze", str(export_path), *options]) == 0
        assert f"{year}年3月4日" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_report_kind_and_workspace_settings_reach_the_report(export_path, tmp_path, cached_workspace):
    cached_workspace.save_settings(Letterhead("市应急局"))
    cached_workspace.save_settings(load_example_cases())
    reports = {}
    for kind in ("briefing", "full"):
        options = ["--out", str(tmp_path / kind), "--report", "html", "--report-kind", kind]
        assert main(["analyze", str(export_path), *options]) == 0
        reports[kind] = (tmp_path / kind / "report.html").read_text(encoding="utf-8")
    assert "舆情快报" in reports["briefing"] and "市应急局" in reports["briefing"]
    assert "成因比较" in reports["full"] and "成因比较" not in reports["briefing"]


def test_analyze_writes_all_outputs_reproducibly(export_path, first_run_directory, cached_workspace, tmp_path):
    output_directory = shutil.copytree(first_run_directory / "out", tmp_path / "a")
    assert main(["analyze", str(export_path), "--out", str(tmp_path / "b"), "--report", "none"]) == 0
    summary, posts = (
        json.loads((output_directory / "summary.json").read_bytes()),
        pl.read_parquet(output_directory / "posts.parquet"),
    )
    assert summary["rows_read"] == summary["posts"] + sum(summary["skipped"].values())
    assert summary["posts"] == posts.height
    assert {"import", "classify", "topics"} <= summary["seconds"].keys()
    assert set(posts["polarity"]) == {"negative", "neutral", "positive"}
    assert posts["time"].dtype.time_zone == "Asia/Shanghai"
    assert posts["place"].drop_nulls().str.contains(r"^\d{6}$").all()
    assert pl.read_csv(output_directory / "stages.csv")["posts"].sum() == summary["headline"]["posts"]
    assert pl.read_csv(output_directory / "topics.csv")["words"].str.split(" ").list.len().unique().to_list() == [10]
    assert set(pl.read_csv(output_directory / "hotspots.csv")["level"]) <= {0, 90, 95, 99}
    assert "default" in pl.read_csv(output_directory / "backtest.csv")["model"]
    chronology = pl.read_csv(output_directory / "chronology.csv")
    assert chronology.columns[:6] == ["time", "kind", "headline", "posts", "source", "source_row"]
    assert set(chronology["source"]) == {"洪水.csv"}
    for name in ("posts.parquet", "topics.csv"):
        assert (output_directory / name).read_bytes() == (tmp_path / "b" / name).read_bytes()

    assert main(["analyze", str(export_path), "--out", str(output_directory), "--until", "import"]) == 0
    assert "polarity" not in pl.read_parquet(output_directory / "posts.parquet").columns


def test_score_writes_one_row_per_input_row(tmp_path):
    (tmp_path / "in.csv").write_text("n,text\n1,感谢郑州的消防员，太棒了！\n2,\n3,气死我了，太失望了\n", "utf-8")
    assert main(["score", str(tmp_path / "in.csv"), "--out", str(tmp_path / "out.csv")]) == 0
    scores = pl.read_csv(tmp_path / "out.csv", infer_schema=False)
    assert scores.columns == ["kind", "opinion", "polarity", "emotion", "sentiment", "place"]
    assert scores.select("polarity", "place").rows() == [("positive", "410100"), ("neutral", None), ("negative", None)]


def test_score_does_not_overwrite_its_input(export_path):
    original_bytes = export_path.read_bytes()
    assert main(["score", str(export_path), "--out", str(export_path)]) == 1
    assert export_path.read_bytes() == original_bytes


@pytest.mark.parametrize(
    "content", [None, b"", b"\x89PNG\r\n\x1a\n" + bytes(200), b"a,b\n1,2\n", "正文\n今天下大雨了\n".encode()]
)
def test_invalid_input_prints_one_error_with_the_file_name(content, tmp_path, capsys):
    if content is not None:
        (tmp_path / "bad.csv").write_bytes(content)
    assert main(["analyze", str(tmp_path / "bad.csv"), "--out", str(tmp_path / "out")]) == 1
    (message,) = capsys.readouterr().err.splitlines()
    assert "bad.csv" in message


def test_every_option_and_variable_is_in_the_manual():
    manual = "".join((PROJECT_ROOT / "docs" / name).read_text("utf-8") for name in ("command-line.md", "operating.md"))
    commands = build_parser()._subparsers._group_actions[0].choices.values()
    options = {name for command in commands for action in command._actions for name in action.option_strings}
    source = "".join(
        path.read_text("utf-8") for package in ("pipeline", "pages") for path in (PROJECT_ROOT / package).rglob("*.py")
    )
    names = (options - {"-h", "--help"}) | set(re.findall(r"GUANCHAO_[A-Z_]+", source))
    assert sorted(name for name in names if name not in manual) == []
