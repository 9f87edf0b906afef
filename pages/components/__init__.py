"""Streamlit components of the dashboard, grouped by feature."""
