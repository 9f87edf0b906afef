"""Write the sample Word templates in assets/report/.

python -m scripts.build_report_templates
"""

from dataclasses import replace

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.shared import Mm

from pipeline.core.i18n import LANGUAGES, t, use_language
from pipeline.rendering.layout import ENGLISH_TYPOGRAPHY, OFFICIAL_TYPOGRAPHY, Layout
from pipeline.rendering.writers import word
from pipeline.rendering.writers.word_template import format_placeholder
from pipeline.reporting.templates import get_sample_template_path


def main() -> None:
    """Write one template per language, with every report style defined so that an office can modify it."""
    for language in LANGUAGES:
        with use_language(language):
            typography = replace(OFFICIAL_TYPOGRAPHY, masthead=30, body=12, pitch=17, quote=11, title=16, small=9)
            layout = Layout("", "", "", "", [], typography if language == "zh" else ENGLISH_TYPOGRAPHY, (18, 20))
            document = docx.Document()
            word.configure_document(document)
            styles = word.define_styles(document, layout)
            word.configure_pages(document, styles, layout.margins)
            issue = t("report.issue", issue=format_placeholder("issue")).strip("　· ")
            document.add_paragraph(format_placeholder("masthead"), styles["masthead"])
            document.add_paragraph(issue, styles["note"]).alignment = WD_ALIGN_PARAGRAPH.CENTER
            issuer = document.add_paragraph(
                f"{format_placeholder('organisation')}\t{format_placeholder('date')}", styles["issuer"]
            )
            # The preview ignores a style's tab stops, and prefers a style's linked character style to the style.
            issuer.paragraph_format.tab_stops.add_tab_stop(Mm(word.TEXT_WIDTH_MM), WD_TAB_ALIGNMENT.RIGHT)
            for link in document.styles.element.xpath("w:style/w:link"):
                link.getparent().remove(link)
            document.add_paragraph(format_placeholder("title"), styles["title"])
            document.add_paragraph(format_placeholder("body"), styles["body"])
            closing = t(
                "editor.template.sample_closing", event=format_placeholder("event"), period=format_placeholder("period")
            )
            document.add_paragraph(closing, styles["source"])
            get_sample_template_path().write_bytes(word.save_document(document, layout))


if __name__ == "__main__":
    main()
