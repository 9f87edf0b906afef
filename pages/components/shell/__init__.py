"""Streamlit components for the page layout, sign-in and the server."""
