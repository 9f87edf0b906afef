"""Analyse the demos and write their results bundles in sample_data/: `python -m scripts.demo_results`."""

from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline.features import registry
from pipeline.features.archive.demos import DEMOS, create_demo_event, get_bundle_path, write_results_bundle
from pipeline.storage.workspace import Workspace


def main() -> None:
    """Write the bundle of each demo. Raise `RuntimeError` if a step fails."""
    with TemporaryDirectory() as directory:
        workspace = Workspace(Path(directory))
        for demo in DEMOS:
            event = create_demo_event(workspace, demo)
            if failures := registry.run_pipeline(workspace, event).published.failures:
                raise RuntimeError(f"steps of the demo {demo} failed: {failures}")
            write_results_bundle(event, get_bundle_path(demo))


if __name__ == "__main__":
    main()
