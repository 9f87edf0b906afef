"""Guanchao's dashboard. `guanchao serve` starts it; so does `streamlit run app.py`.

Streamlit finds the `st.App` assignment in this file's syntax tree and imports the module once as an ASGI application.
It then executes the same file as `__main__` on every script run.
"""

import streamlit as st

if __name__ == "__main__":
    from pages.components.shell import app_shell

    app_shell.run_app()
else:
    from starlette.middleware import Middleware

    from pages.components.shell.authorization import AuthorizationMiddleware
    from pages.components.shell.index_page import IndexPageMiddleware
    from pages.components.shell.lifespan import open_browser_on_startup
    from pipeline.core.access import read_secrets

    app = st.App(
        __file__,
        secrets=read_secrets(),
        middleware=[Middleware(AuthorizationMiddleware), Middleware(IndexPageMiddleware)],
        lifespan=open_browser_on_startup,
    )
