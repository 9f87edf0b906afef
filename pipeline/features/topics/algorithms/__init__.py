"""Pure functions of the topics feature: tables and settings in, tables out."""
