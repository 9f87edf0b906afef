"""Streamlit components for word lists and related words."""
