"""The forecast through the command line, the presenters and the page."""

import subprocess
import sys
from datetime import datetime, timedelta

import polars as pl
import pytest

from pipeline.cli import main
from pipeline.core.errors import InsufficientDataError
from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features.forecast.presenters.forecast import build_accuracy_verdict, build_forecast_section
from pipeline.features.forecast.queries import load_forecast
from pipeline.features.forecast.settings import ForecastSettings
from pipeline.posts.selection import Selection, select_posts
from pipeline.rendering.blocks import Chart
from tests.support import open_page


def build_csv_rows(count, step=timedelta(hours=1), name=""):
    return "".join(f"{name}{datetime(2024, 7, 1) + n * step},{10 + n % 5}\n" for n in range(count))


def run_forecast_command(tmp_path, text):
    (tmp_path / "counts.csv").write_text(text)
    return main(["forecast", str(tmp_path / "counts.csv"), "--out", str(tmp_path / "out"), "--lang", "en"])


def test_the_command_backtests_every_hour_from_the_thirteenth(tmp_path, capsys):
    text = (
        build_csv_rows(20, name="007,")
        + build_csv_rows(5, name="short,")
        + build_csv_rows(9, timedelta(days=1), "days,")
    )
    assert run_forecast_command(tmp_path, "series,time,count\n" + text) == 0
    backtest = pl.read_csv(tmp_path / "out" / "backtest.csv", infer_schema_length=None)
    assert backtest.columns == ["series", "time", "horizon", "model", "actual", "forecast", "low", "high"]
    naive = backtest.filter(series="007", model="last", horizon=1)
    assert naive["time"].to_list() == [f"2024-07-01 {hour}:00:00" for hour in range(12, 20)]
    assert naive.select("actual", "forecast").row(0) == (12, 11)
    predictions = pl.read_csv(tmp_path / "out" / "forecast.csv", infer_schema_length=None)
    assert dict(predictions["series"].value_counts().rows()) == {"007": 24, "days": 3}
    output = capsys.readouterr().out
    assert "only 5 whole hours" in output
    assert "forecast by day" in output


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("time,posts\n" + build_csv_rows(13), 'row 1: there is no column "count"'),
        ("time,count\n" + build_csv_rows(13) + "\nsoon,3\n", 'row 16: cannot read the time "soon"'),
        ("time,count\n" + build_csv_rows(13) + "2024-07-02 00:00,-3\n", 'row 15: the count "-3"'),
        ("time,count\n" + build_csv_rows(13) + "2024-07-02 00:00,inf\n", 'row 15: the count "inf"'),
        ("time,count\n" + build_csv_rows(13) + "2024-07-01 05:30,3\n", "row 15: the hour of"),
        ("time,count\n" + build_csv_rows(13) + "2014-07-01 05:00,3\n", "row 15: the time"),
        ("time,count\n" + build_csv_rows(11), "at least 12"),
    ],
)
def test_invalid_file_error_names_row_and_cause(tmp_path, capsys, text, expected_message):
    assert run_forecast_command(tmp_path, text) == 1
    output = capsys.readouterr().err
    assert "counts.csv" in output
    assert expected_message in output
    assert not (tmp_path / "out").exists()


def test_forecast_imports_neither_torch_nor_sklearn():
    module = "pipeline.features.forecast.algorithms.event_forecast"
    code = f"import sys, {module}; sys.exit('torch' in sys.modules or 'sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=PROJECT_ROOT, check=False).returncode == 0


def test_a_place_is_forecast_from_its_own_posts(event):
    results = event.load_results()
    place = Selection(place=select_posts(results).collect()["place"].drop_nulls().mode()[0])
    status = load_forecast(results, place, "all").tables["status"].drop_nulls("count")
    hours = select_posts(results, place).select(pl.col("time").dt.truncate("1h")).collect()
    assert status["count"].sum() == len(hours.join(status, on="time")) > 0


def test_stage_report_excludes_later_data(event):
    results = event.load_results()
    end = results["stages"].read_table("stages")["end"][0]
    chart = next(
        block for block in build_forecast_section(results, Selection(stage=1)).blocks if isinstance(block, Chart)
    )
    actual, predictions = chart.series[:2]
    assert actual.x[-1] < end <= predictions.x[0] + timedelta(minutes=59)
    assert (
        list(predictions.y)
        == load_forecast(results).tables["paths"].filter(issued=predictions.x[0])["forecast"].to_list()
    )


def test_date_filter_sets_issue_time(event):
    end = datetime(2020, 7, 8, tzinfo=CHINA_TIMEZONE)
    assert load_forecast(event.load_results(), Selection(end=end)).issue_times[-1] == end
    with pytest.raises(InsufficientDataError):
        load_forecast(event.load_results(), Selection(end=end - timedelta(days=365)))


def test_verdict_warns_when_no_model_outperforms_naive(event):
    forecast_result = load_forecast(event.load_results())
    forecast_result.tables["record"] = forecast_result.tables["record"].with_columns(relative=1.0)
    assert build_accuracy_verdict(forecast_result).style == "warning"
    assert "没有任何模型" in build_accuracy_verdict(forecast_result).text


def test_page_replays_and_saves_thresholds(event):
    app = open_page("forecast", event, "en")
    latest = app.metric[0].value, app.metric[1].value, [caption.value for caption in app.caption]
    app.select_slider[0].set_value(200).run()
    assert (app.metric[0].value, app.metric[1].value, [caption.value for caption in app.caption]) != latest

    def save_thresholds(thresholds):
        for number_input, value in zip(app.number_input[4:8], thresholds, strict=True):
            number_input.set_value(value)
        next(button for button in app.button if button.label == "Save and recompute").click().run()

    save_thresholds([9, 8, 7, 6])
    assert "rise from blue to red" in app.error[0].value
    save_thresholds([6, 7, 8, 9])
    assert event.load_settings(ForecastSettings).fixed_lines == (6, 7, 8, 9)
