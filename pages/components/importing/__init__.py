"""Streamlit components for importing files and managing events."""
