"""The stored form of the analyst's relevance labels."""

from typing import Final

LABEL_ORIGIN: Final = "relevance"
LABEL_FIELD = "relevance"
ON_TOPIC, OFF_TOPIC = "on_topic", "off_topic"
