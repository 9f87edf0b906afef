from datetime import datetime

from pipeline.core.formatting import CHINA_TIMEZONE
from pipeline.features.response.settings import ResponseTimeline
from tests.support import open_page


def test_entered_incident_time_is_saved_and_can_be_cleared(event):
    page = open_page("response", event)
    page.datetime_input(key=f"incident.{event.id}.None").set_value(datetime(2021, 7, 20, 9, 30))
    page.button(key="clock").click().run()
    assert event.load_settings(ResponseTimeline).incident == datetime(2021, 7, 20, 9, 30, tzinfo=CHINA_TIMEZONE)
    page.button(key="clock.clear").click().run()
    assert event.load_settings(ResponseTimeline).incident is None
