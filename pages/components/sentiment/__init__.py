"""Streamlit components for selecting and training sentiment models."""
