"""Streamlit components for recurring concerns."""
