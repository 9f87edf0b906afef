"""Which sentiment words are specific to this event?"""

import streamlit as st

from pages.components.keywords.word_lists import render_word_lists
from pages.components.lexicon.forms import (
    render_custom_words,
    render_dutir_import,
    render_seed_settings,
    render_word_suggestions,
)
from pages.components.rendering.blocks import render_blocks
from pages.components.shell.app_shell import start_page
from pipeline.core.i18n import t
from pipeline.features.lexicon.presenter import build_lexicon_summary, build_lexicon_table, build_score_breakdown
from pipeline.features.lexicon.queries import load_event_lexicon
from pipeline.features.sentiment.settings import SentimentSettings

context = start_page()
lexicon = load_event_lexicon(context.event)
render_blocks(build_lexicon_summary(lexicon), name="summary")
is_lexicon_active = context.event.load_settings(SentimentSettings).model == "lexicon"
st.caption(t("voices.lexicon.engine_on" if is_lexicon_active else "voices.lexicon.engine_off"))

discovery_tab, trial_tab, words_tab, lists_tab = st.tabs(
    [t(f"voices.lexicon.tab.{tab}") for tab in ("discover", "try", "words", "lists")]
)
with discovery_tab:
    render_word_suggestions(context)
    render_seed_settings(context)
with trial_tab:
    sentence = st.text_area(t("voices.lexicon.sentence"), t("voices.lexicon.default_sentence"), max_chars=2000)
    render_blocks(build_score_breakdown(sentence, lexicon), name="arithmetic")
with words_tab:
    custom_words_column, all_words_column = st.columns(2)
    with custom_words_column:
        render_custom_words(context)
    with all_words_column, st.card(t("voices.lexicon.all")):
        render_blocks(
            [build_lexicon_table(lexicon, st.text_input(t("voices.lexicon.search"), max_chars=20).strip())],
            name="words",
        )
    render_dutir_import(context, lexicon)
with lists_tab:
    render_word_lists(context)
