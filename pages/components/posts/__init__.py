"""Streamlit components for filtering, listing and correcting posts."""
