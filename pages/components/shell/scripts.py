"""The browser scripts in `assets/scripts`, for what Streamlit has no option or element."""

import json
from functools import cache
from pathlib import Path

import streamlit as st
from streamlit import file_util
from streamlit.components.v2.types import ComponentRenderer
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.SessionStatus_pb2 import SessionStatus

from pipeline.core.i18n import get_language, load_catalogue
from pipeline.core.paths import ASSETS_DIRECTORY

_SCRIPTS_DIRECTORY = ASSETS_DIRECTORY / "scripts"
#: Without a GPU, a pulsing placeholder is composited on the CPU for every frame, which delays the content itself.
_HEAD_STYLE = "<style>[data-testid=stSkeleton], .stAppSkeleton div { animation: none !important; }</style>"
_BATCH_TIMEOUT_MILLISECONDS = 400
#: Leaves the CPU to the first page.
_PRELOAD_DELAY_MILLISECONDS = 5000
#: The modules that Streamlit loads on first use.
_CHART_MODULES = ("PlotlyChart", "DataFrame")
_WIDGET_MODULES = (
    *("Button", "ButtonGroup", "Checkbox", "DateInput", "DownloadButton", "FileUploader", "ImageList", "Metric"),
    *("Multiselect", "NumberInput", "Pagination", "Radio", "Selectbox", "Slider", "TextArea", "TextInput"),
)


@cache
def load_component(name: str, html: str) -> ComponentRenderer:
    """Return the function that mounts the Streamlit component with `html`, `NAME.js` and `NAME.css`."""
    script, styles = ((_SCRIPTS_DIRECTORY / f"{name}.{suffix}").read_text("utf-8") for suffix in ("js", "css"))
    return st.components.v2.component(name, html=html, js=script, css=styles)


def _build_script(name: str, function_name: str, *arguments: object) -> str:
    source = (_SCRIPTS_DIRECTORY / f"{name}.js").read_text("utf-8")
    # The sanitizer drops a script that contains markup.
    encoded_arguments = json.dumps(arguments, ensure_ascii=False).replace("<", r"\u003c")
    return f"<script>{source}{function_name}(...{encoded_arguments})</script>"


@cache
def _build_translation_script(language: str) -> str:
    messages = load_catalogue("widgets").values() if language == "zh" else ()
    translations = [(texts["en"], texts["zh"]) for texts in messages]
    return _build_script("widget_texts", "translateWidgetTexts", "zh-CN" if language == "zh" else "en-GB", translations)


def render_widget_translations() -> None:
    """Render the script that shows Streamlit's own texts in the current language."""
    st.html(_build_translation_script(get_language()), unsafe_allow_javascript=True)


@cache
def _build_preloading_script(modules: tuple[str, ...], delay_milliseconds: int) -> str:
    directory = Path(file_util.get_static_dir(), "static", "js")
    file_names = [path.name for module in modules for path in directory.glob(f"{module}.*.js")]
    return _build_script("module_preloading", "preloadModules", file_names, delay_milliseconds)


def build_head_elements() -> str:
    """Return the elements for the head of `index.html`: message batching, module preloading and `_HEAD_STYLE`."""
    fields = {
        "newSession": ForwardMsg.NEW_SESSION_FIELD_NUMBER,
        "sessionStatus": ForwardMsg.SESSION_STATUS_CHANGED_FIELD_NUMBER,
        "isRunningTag": SessionStatus(script_is_running=True).SerializeToString()[0],
    }
    batching_script = _build_script("message_batching", "installMessageBatching", fields, _BATCH_TIMEOUT_MILLISECONDS)
    preloading_script = _build_preloading_script((*_WIDGET_MODULES, *_CHART_MODULES), _PRELOAD_DELAY_MILLISECONDS)
    return batching_script + preloading_script + _HEAD_STYLE


def render_chart_preloader() -> None:
    """Render the script that loads the browser's chart and table code, on a page that shows neither yet."""
    st.html(_build_preloading_script(_CHART_MODULES, 0), unsafe_allow_javascript=True)


def render_presenter_keys(previous_button_key: str, next_button_key: str) -> None:
    """Render the script that makes PageUp and PageDown click the buttons with these widget keys."""
    button_keys = {"PageUp": previous_button_key, "PageDown": next_button_key}
    st.html(_build_script("presenter_keys", "bindPresenterKeys", button_keys), unsafe_allow_javascript=True)
