"""A click acts on the item that was drawn, even if another tab has since changed the list."""

from dataclasses import replace
from datetime import datetime

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.core.i18n import t
from pipeline.features import registry
from pipeline.features.response.settings import Response, ResponseTimeline
from pipeline.posts.presenters.naming import get_topic_names, load_fitted_topics
from pipeline.posts.settings import TopicEdits
from tests.support import open_page


def find_button(app, message_key):
    return next(button for button in app.button if button.label == t(message_key))


def test_removing_an_already_removed_statement_keeps_the_others(event):
    first, second = (Response(datetime(2020, 7, day, tzinfo=CHINA_TIMEZONE)) for day in (10, 11))
    event.save_settings(ResponseTimeline(responses=(first, second)))
    app = open_page("response", event)
    event.save_settings(ResponseTimeline(responses=(second,)))
    find_button(app, "report.response.remove").click().run()
    assert event.load_settings(ResponseTimeline).responses == (second,)


def test_hiding_an_already_hidden_topic_keeps_the_others(event, workspace):
    app = open_page("topics", event)
    button = find_button(app, "topics.edit.hide")
    fit, fitted = load_fitted_topics(event.load_results())
    expected = fit.hide_topics(TopicEdits(), fitted.filter(topic=1)["fitted"].to_list())
    event.save_settings(expected)
    registry.run_pipeline(workspace, event, ["posts"])
    button.click().run()
    assert event.load_settings(TopicEdits) == expected


def test_a_renamed_topic_stays_selected(event):
    def find_topic_selectbox():
        return next(widget for widget in app.selectbox if widget.label == t("topics.column.topic"))

    app = open_page("topics", event)
    find_topic_selectbox().set_value(2).run()
    for name in ("堤坝", "险情"):
        next(widget for widget in app.text_input if widget.label == t("topics.edit.name")).set_value(name)
        find_button(app, "topics.edit.save").click().run()
        assert (find_topic_selectbox().value, get_topic_names(event.load_results())[2]) == (2, name)


def test_results_of_an_earlier_pipeline_version_are_removed_by_the_rebuild(event, workspace):
    event.publish_results(replace(event.load_results().published, edition="earlier"))
    (obsolete_directory := event.store.root / "import-obsolete").mkdir()
    workspace.run_queue.enqueue_run(event.id)
    registry.execute_run(workspace, workspace.run_queue.claim_next_run())
    assert not obsolete_directory.exists()
    assert event.load_results().verify_checksums()


def test_an_idle_report_tab_does_not_overwrite_another_tabs_judgement(event):
    idle_app = open_page("report", event)
    open_page("report", event).text_area[0].set_value("另一个标签页的研判").run()
    assert idle_app.run().text_area[0].value == "另一个标签页的研判"
    assert open_page("report", event).text_area[0].value == "另一个标签页的研判"
