"""Pure functions of the spread feature: tables and settings in, tables out."""
