"""Streamlit components for blocks, charts and maps."""
