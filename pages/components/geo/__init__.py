"""Streamlit components for the map pages."""
