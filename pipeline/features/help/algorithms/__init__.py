"""Pure functions of the help feature: tables and settings in, tables out."""
