"""Pure functions of the forecast feature: tables and settings in, tables out."""
