"""Pure functions of the keywords feature: tables and settings in, tables out."""
