"""Write the example reports in docs/examples/ from the invented flood.

python -m scripts.example_report
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.core.i18n import LANGUAGES, use_language
from pipeline.core.paths import PROJECT_ROOT
from pipeline.features import registry
from pipeline.features.archive.demos import open_demo
from pipeline.reporting.export import generate_report_files
from pipeline.reporting.settings import ReportPlan
from pipeline.storage.workspace import Workspace

EXAMPLES_DIRECTORY = PROJECT_ROOT / "docs" / "examples"


def main() -> None:
    """Write the briefing and the full report as PDF in each language."""
    with TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        event = open_demo(workspace, "flood")
        registry.run_pipeline(workspace, event)
        for language in LANGUAGES:
            with use_language(language):
                for name, plan in (("briefing", ReportPlan("briefing")), ("report", ReportPlan("full"))):
                    (EXAMPLES_DIRECTORY / f"{name}-{language}.pdf").write_bytes(
                        generate_report_files(event.load_results(), ["pdf"], plan)["pdf"]
                    )


if __name__ == "__main__":
    main()
