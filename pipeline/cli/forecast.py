"""`guanchao forecast`: the forecast and its backtest for any series of counts."""

from argparse import Namespace

from ..features.forecast.series_files import forecast_file
from ..features.forecast.settings import ForecastSettings


def run_command(options: Namespace) -> None:
    """Forecast and backtest the series in `options.file` and write the results to `options.out`."""
    print(*forecast_file(options.file, options.out, ForecastSettings(), options.year), sep="\n")
