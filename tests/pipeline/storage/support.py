"""Enumeration of the stored settings classes."""

from importlib import import_module

from pipeline.core.paths import PROJECT_ROOT
from pipeline.core.settings import SettingsGroup


def load_settings_types():
    """Import every `settings` module of the pipeline and return its settings classes by section name."""
    for path in PROJECT_ROOT.glob("pipeline/**/settings.py"):
        import_module(".".join(path.relative_to(PROJECT_ROOT).with_suffix("").parts))
    return {
        settings_type.section: settings_type
        for settings_type in SettingsGroup.__subclasses__()
        if settings_type.__module__.startswith("pipeline.")
    }
