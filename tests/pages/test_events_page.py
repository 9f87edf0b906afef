from pipeline.features import registry
from pipeline.posts.importing.settings import ImportSettings
from tests.pipeline.posts.importing.support import EXPORTS_DIRECTORY, format_csv, read_fixture_rows
from tests.support import open_page

ROWS = read_fixture_rows()[1:]


def upload_file(app, name, content):
    return app.file_uploader[0].set_value([(name, content, "text/csv")]).run()


def find_widget(widgets, label):
    return next(widget for widget in widgets if widget.label.startswith(label))


def test_column_mapping_is_previewed_applied_and_saved(workspace):
    def build_export(rows):
        return format_csv([["甲", "乙", "丙"], *([row[4], "2020-01-01 08:00", row[12]] for row in rows)]).encode()

    app = upload_file(open_page("events"), "一.csv", build_export(ROWS[:6]))
    assert app.button(key="upload.start").disabled
    find_widget(app.selectbox, "发布时间").select("丙").run()
    assert app.dataframe[0].value["发布时间"][0] == "2021-07-19 21:40"
    app.button(key="upload.start").click().run()
    (event,) = workspace.list_events()
    assert (event.name, workspace.run_queue.get_current_run(event.id).state) == ("一", "queued")

    app = upload_file(open_page("events", event), "二.csv", build_export(ROWS[4:]))
    assert find_widget(app.selectbox, "发布时间").value == "丙"
    app.radio[0].set_value(1).run().button(key="upload.start").click().run()
    metadata = registry.run_pipeline(workspace, event, ["import"])["import"].metadata
    assert (len(workspace.list_events()), metadata["posts"], metadata["last"]) == (1, 12, "2021-07-22T12:35:00+08:00")


def test_upload_rejects_image_and_prompts_for_missing_year(workspace):
    app = upload_file(open_page("events"), "a.csv", b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    assert "不是表格" in app.error[0].value
    upload_file(app, "a.csv", (EXPORTS_DIRECTORY / "page_scrape_inferred.csv").read_bytes())
    assert "没有年份" in app.warning[0].value
    app.number_input[0].set_value(2021).run().button(key="upload.start").click().run()
    (event,) = workspace.list_events()
    assert event.load_settings(ImportSettings).get_file_settings(event.list_sources()[0].digest).year == 2021


def test_import_directory_excludes_external_symlinks(workspace, tmp_path, monkeypatch):
    import_directory = tmp_path / "inbox"
    import_directory.mkdir()
    (import_directory / "a.csv").write_bytes((EXPORTS_DIRECTORY / "weibo_search_17col.csv").read_bytes())
    (import_directory / "outside.csv").symlink_to(EXPORTS_DIRECTORY / "weibo_search_21col.csv")
    monkeypatch.setenv("GUANCHAO_IMPORT_FOLDER", str(import_directory))
    app = open_page("events")
    assert app.multiselect[0].options == ["a.csv"]
    app.multiselect[0].select("a.csv").run().button(key="upload.start").click().run()
    assert [source.name for source in workspace.list_events()[0].list_sources()] == ["a.csv"]


def test_event_deletion_requires_confirmation(workspace):
    event = workspace.create_event("旧事件")
    app = open_page("events", event).button(key="event.delete").click().run()
    assert workspace.list_events()
    app.button(key="event.delete").click()
    app.button(key="event.delete.confirm").click().run()
    assert not workspace.list_events()
