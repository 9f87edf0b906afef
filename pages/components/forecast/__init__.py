"""Streamlit components for the forecast page."""
