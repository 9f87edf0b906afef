"""Pure functions of the review feature: tables and settings in, tables out."""
