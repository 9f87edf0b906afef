"""Post volume forecasts, backtests and early warnings."""
