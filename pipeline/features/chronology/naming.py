"""Application of the proposed name to an event that the analyst has not named."""

from ...storage.event import Event
from ...storage.results import Results
from .schema import CHRONOLOGY_STEP
from .settings import AutomaticName


def get_proposed_name(results: Results) -> str:
    """Return the name derived from the posts, or an empty string if there is none."""
    result = results.get(CHRONOLOGY_STEP)
    return result.metadata["name"] if result else ""


def apply_proposed_name(event: Event, results: Results) -> None:
    """Rename `event` to the proposed name if it still has its `AutomaticName` placeholder."""
    if (placeholder := event.load_settings(AutomaticName).placeholder) and (name := get_proposed_name(results)):
        event.replace_name(placeholder, name)
