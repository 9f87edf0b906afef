"""Pure functions of the lexicon feature: tables and settings in, tables out."""
