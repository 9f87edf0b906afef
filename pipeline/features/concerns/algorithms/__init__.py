"""Pure functions of the concerns feature: tables and settings in, tables out."""
