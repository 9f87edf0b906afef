"""Streamlit components for the sentiment lexicon."""
