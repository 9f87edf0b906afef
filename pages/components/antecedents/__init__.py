"""Streamlit components for the antecedent case table and settings."""
