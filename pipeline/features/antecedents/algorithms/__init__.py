"""Calibration, fuzzy-set QCA, Boolean minimisation and NCA, as pure functions."""
