"""The report editor, driven through its page."""

from pipeline.core.i18n import t
from pipeline.features import registry
from pipeline.posts.selection import select_posts
from pipeline.reporting.settings import Letterhead, ReportDrafts
from tests.pipeline.reporting.support import extract_document_text, read_docx_paragraphs
from tests.support import open_page


def find_widget(widgets, *key_parts):
    return next(widget for widget in widgets if all(part in (widget.key or "") for part in key_parts))


def get_judgement_field(app):
    return find_widget(app.text_area, "summary/judgement")


def download_docx(app, event):
    app.button(key="download.docx").click().run()
    assert not app.error and not app.exception
    return event.list_reports()[0].path.read_bytes()


def test_edits_persist_per_language_until_reset(event, workspace):
    app = open_page("report", event)
    generated_text = get_judgement_field(app).value
    assert event.load_settings(ReportDrafts) == ReportDrafts()
    find_widget(app.text_input, ".organisation").set_value("市应急局")
    get_judgement_field(app).set_value("我的研判").run()
    assert workspace.load_settings(Letterhead).organisation == "市应急局"
    assert get_judgement_field(open_page("report", event, "en")).value != "我的研判"
    app = open_page("report", event)
    assert get_judgement_field(app).value == "我的研判" and not app.warning
    assert get_judgement_field(app.button(key="report.reset").click().run()).value == generated_text
    assert event.load_settings(ReportDrafts) == ReportDrafts()


def test_two_tabs_retain_each_others_edits(event):
    first_tab, second_tab = open_page("report", event), open_page("report", event)
    get_judgement_field(first_tab).set_value("我的研判").run()
    find_widget(second_tab.text_input, ".issue").set_value("7").run()
    assert get_judgement_field(second_tab).value == "我的研判"
    assert find_widget(first_tab.run().text_input, ".issue").value == "7"


def test_download_has_the_edited_text_and_section_order(event):
    app = open_page("report", event)
    generated_judgement = get_judgement_field(app).value
    get_judgement_field(app).set_value(" ").run()
    find_widget(app.button, ".zh.add").click().run()
    find_widget(app.text_input, "custom-", ".title").set_value("处置进展")
    find_widget(app.text_area, "custom-").set_value("已恢复供电。").run()
    find_widget(app.button, "custom-", ".up").click().run()
    find_widget(app.button, ".attention.omit").click().run()
    text = "\n".join(read_docx_paragraphs(download_docx(app, event)))
    assert text.index("【处置进展】已恢复供电。") < text.index(t("report.part.advice"))
    assert generated_judgement not in text and "【" + t("report.part.attention") not in text
    assert get_judgement_field(open_page("report", event)).value == ""


def test_stale_warning_persists_until_confirmed(event, workspace):
    get_judgement_field(open_page("report", event)).set_value("我的研判").run()
    post_ids = select_posts(event.load_results()).select("id").tail(200).collect()["id"]
    event.set_labels((post_id, "polarity", "negative") for post_id in post_ids)
    registry.run_pipeline(workspace, event)
    app = open_page("report", event)
    find_widget(app.text_input, ".issue").set_value("2").run()
    assert "数据已有更新" in app.warning[0].value and get_judgement_field(app).value == "我的研判"
    assert not find_widget(app.button, "summary/judgement.confirm").click().run().warning


def test_post_pinned_on_another_page_is_quoted(event):
    app = open_page("posts", event)
    pin_button = find_widget(app.button, ".pin")
    post_id = pin_button.key.split(".")[-2]
    assert find_widget(pin_button.click().run().button, ".pin").label == t("editor.unpin")
    source_row = select_posts(event.load_results()).filter(id=post_id).collect()["source_row"].item()
    text = extract_document_text("docx", download_docx(open_page("report", event), event))
    assert f"第{source_row}行" in text.partition(t("report.part.pinned"))[2]
