import subprocess
import sys

from pipeline.core.paths import PROJECT_ROOT


def test_preloading_imports_every_component_and_presenter():
    script = "import sys, pages.components.shell.server as server; server.preload_modules(); print(*sys.modules)"
    process = subprocess.run([sys.executable, "-c", script], cwd=PROJECT_ROOT, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    module_names = {
        ".".join(path.relative_to(PROJECT_ROOT).with_suffix("").parts).removesuffix(".__init__")
        for directory_name in ("pages", "pipeline")
        for path in (PROJECT_ROOT / directory_name).rglob("*.py")
    }
    expected_names = {name for name in module_names if ".components." in name or ".presenter" in name}
    assert {"pages.components.widgets", "pipeline.features.help.presenter"} <= expected_names
    assert expected_names - set(process.stdout.split()) == set()
