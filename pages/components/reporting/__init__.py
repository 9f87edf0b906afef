"""Streamlit components for editing and downloading reports."""
