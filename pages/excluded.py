"""Which posts are not counted, and why?"""

from pages.components.relevance.ledger import render_decisions, render_examples
from pages.components.rendering.blocks import render_blocks
from pages.components.shell.app_shell import start_page
from pipeline.features.relevance.presenter import build_exclusion_summary

context = start_page()
render_blocks(context.query_cached(build_exclusion_summary), context)
render_examples(context)
if context.can_edit:
    render_decisions(context)
