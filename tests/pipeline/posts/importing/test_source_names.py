from io import BytesIO

import pytest

from pipeline.cli import main
from pipeline.features import registry
from pipeline.features.archive import event_archive
from pipeline.posts.importing.settings import RememberedMappings
from pipeline.storage.source_names import deduplicate_names
from tests.pipeline.posts.importing.support import format_csv, read_fixture_rows
from tests.support import open_page


def make_export(day):
    return f"正文,发布时间\n第{day}天的雨下得很大,2021-07-{day} 08:00\n".encode()


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a.csv", "a.csv", "a (2).csv"], ["a.csv", "a (3).csv", "a (2).csv"]),
        (["7.20.csv.gz"] * 2, ["7.20.csv.gz", "7.20 (2).csv.gz"]),
        (["a"] * 3, ["a", "a (2)", "a (3)"]),
    ],
)
def test_repeated_names_are_numbered(names, expected):
    assert deduplicate_names(names) == expected


@pytest.mark.parametrize("has_stored_duplicates", [False, True])
def test_display_names_are_distinct_and_stable(workspace, has_stored_duplicates):
    event = workspace.create_event("雨")
    for day in (20, 21, 21, 22):
        event.add_source("a.csv", BytesIO(make_export(day)))
    if has_stored_duplicates:
        event.database.execute_write("UPDATE files SET name = 'a.csv'")
    expected = ["a.csv", "a (2).csv", "a (3).csv"]
    imported = registry.run_pipeline(workspace, event, ["import"])["import"]
    assert imported.read_table("posts")["source"].to_list() == expected
    assert [table["name"] for table in imported.metadata["tables"]] == expected
    event.remove_source(event.list_sources()[0])
    assert [source.name for source in event.list_sources()] == expected[1:]


def test_command_line_prints_the_path_of_a_numbered_file(workspace, tmp_path, capsys):
    paths = [tmp_path / str(day) / "a.csv" for day in (20, 21)]
    for path in paths:
        path.parent.mkdir()
        path.write_bytes(make_export(path.parent.name))
    main(["analyze", *map(str, paths), "--out", str(tmp_path / "out"), "--until", "import"])
    error_output = capsys.readouterr().err
    assert str(paths[1].resolve()) in error_output
    assert "a (2).csv" in error_output


def test_saved_mapping_is_shown_and_can_be_deleted(workspace):
    rows = ([row[4], "2020-01-01 08:00", row[12]] for row in read_fixture_rows()[1:7])
    upload = ("a.csv", format_csv([["甲", "乙", "丙"], *rows]).encode(), "text/csv")

    def get_time_selector(app):
        return next(widget for widget in app.selectbox if widget.label.startswith("发布时间"))

    def get_notices(app):
        return [notice.value for notice in app.info if "已套用" in notice.value]

    app = open_page("events").file_uploader[0].set_value([upload]).run()
    get_time_selector(app).select("丙").run()
    assert not get_notices(app)
    app.button(key="upload.start").click().run()

    app = open_page("events").file_uploader[0].set_value([upload]).run()
    assert "丙" in get_notices(app)[0]
    next(button for button in app.button if button.label == "清除记住的对应关系").click().run()
    assert (get_notices(app), get_time_selector(app).value) == ([], "")
    assert workspace.load_settings(RememberedMappings).mappings == {}


def test_appended_file_does_not_reuse_a_name_inside_an_event_archive(workspace):
    event = workspace.create_event("雨")
    event.add_source("a.csv", BytesIO(make_export(20)))
    registry.run_pipeline(workspace, event, ["import"])
    content = BytesIO()
    event_archive.export_event(event, content)
    content.seek(0)
    restored, _ = event_archive.import_event(workspace, content, "event.zip")
    registry.run_pipeline(workspace, restored, ["import"])
    restored.add_source("a.csv", BytesIO(make_export(21)))
    posts = registry.run_pipeline(workspace, restored, ["import"])["import"].read_table("posts")
    assert posts["source"].to_list() == ["a.csv", "a (2).csv"]
