"""Post geolocation, hot spot detection and maps."""
