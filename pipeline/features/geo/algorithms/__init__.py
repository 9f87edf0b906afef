"""Pure functions of the geo feature: tables and settings in, tables out."""
