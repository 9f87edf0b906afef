"""Streamlit components for stage segmentation."""
