"""Streamlit components for help requests."""
