"""Sign-in and sign-out, checked before every page."""

import streamlit as st

from pages.components.shell.authorization import get_anonymous_role, is_oidc_configured, set_session_role
from pages.components.widgets import display_errors
from pipeline.core import access
from pipeline.core.access import Role
from pipeline.core.i18n import t

_PASSWORD_GATE = access.PasswordAuthenticator()


def resolve_role() -> Role | None:
    """Return and register the session's role, or None before sign-in.

    Only a loopback server allows anonymous access.
    """
    session_role: Role | None
    if is_oidc_configured():
        # Some providers send the `email_verified` claim as a string.
        is_verified = st.user.get("is_logged_in") and str(st.user.get("email_verified")).lower() != "false"
        session_role = access.get_account_role(str(st.user.get("email", ""))) if is_verified else None
    elif access.get_passwords():
        session_role = st.session_state.get("role")
    else:
        session_role = get_anonymous_role()
    if session_role and access.is_viewer_mode():
        session_role = "viewer"
    set_session_role(session_role)
    return session_role


def render_sign_in() -> None:
    """Render the OIDC button, the password form, or an error if neither is configured."""
    with st.container(horizontal_alignment="center"), st.container(width=420, border=True):
        st.title(t("shell.sign_in_title"), anchor=False)
        if is_oidc_configured():
            if st.user.get("is_logged_in"):
                st.error(t("shell.not_listed"))
            st.button(t("shell.sign_in"), type="primary", on_click=st.login)
        elif access.get_passwords():
            with st.form("sign_in", border=False, clear_on_submit=True):
                password = st.text_input(t("shell.password"), type="password")
                is_submitted = st.form_submit_button(t("shell.sign_in"), type="primary")
            if is_submitted:
                with display_errors():
                    st.session_state["role"] = _PASSWORD_GATE.authenticate_client(password, st.context.ip_address or "")
                    st.rerun()
        else:
            st.error(t("shell.needs_sign_in"))


def _sign_out() -> None:
    set_session_role(None)
    if is_oidc_configured():
        st.logout()
    else:
        st.session_state.clear()


def render_sign_out_button() -> None:
    """Render the sign-out button if sign-in is configured."""
    if is_oidc_configured() or access.get_passwords():
        st.button(t("shell.sign_out"), type="tertiary", on_click=_sign_out)
