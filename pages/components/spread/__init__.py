"""Streamlit components for the what-if simulation."""
