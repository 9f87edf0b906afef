"""The baseline of the dashboard benchmarks: a Streamlit page with one Plotly chart, a filter and a link."""

import random

import streamlit as st


def render_page() -> None:
    """Render a link to the other page, a select box, and a bar chart whose values differ on every run."""
    st.page_link(next(page for page in pages if page is not current_page), label="Open")
    st.selectbox("Filter", range(2))
    st.plotly_chart({"data": [{"type": "bar", "y": [random.randrange(1000) for _ in range(100)]}]})


if __name__ == "__main__":
    pages = [st.Page(render_page, url_path=name) for name in ("first", "second")]
    current_page = st.navigation(pages, position="hidden")
    current_page.run()
