"""The attention level that pages, reports and `summary.json` share."""
