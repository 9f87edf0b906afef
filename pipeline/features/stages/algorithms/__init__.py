"""Pure functions of the stages feature: tables and settings in, tables out."""
