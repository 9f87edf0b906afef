"""Streamlit components for labelling and model comparison."""
