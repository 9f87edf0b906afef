"""Streamlit components for topic editing and settings."""
