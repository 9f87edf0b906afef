"""Check the Windows prerequisites, install the dependencies into `.venv` and start Guanchao.

`guanchao.bat` runs this module before anything is installed, so it may depend on the standard library only.
"""

import ctypes
import hashlib
import subprocess
import sys
import sysconfig
import venv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pipeline.core.errors import UserError
from pipeline.core.i18n import LANGUAGES, Message, use_language

PROJECT_DIRECTORY = Path(__file__).resolve().parents[1]
#: The inclusive minimum and the exclusive maximum, equal to `requires-python` in pyproject.toml.
MIN_PYTHON, MAX_PYTHON = (3, 11, 5), (3, 14)
#: Windows limits a directory path to 247 characters. torch's deepest has 156, below `\.venv\Lib\site-packages\`.
MAX_PROJECT_PATH_LENGTH = 66
#: Imported by torch, tomotopy and gensim. Python's installer does not include the msvcp140 libraries.
RUNTIME_LIBRARIES = ("vcruntime140_1.dll", "msvcp140.dll", "msvcp140_atomic_wait.dll")
_DEPENDENCY_FILES = ("requirements.txt", "constraints.txt")


def is_supported_python(version: tuple[int, ...], platform: str, free_threaded: bool) -> bool:
    """Return whether the dependencies have wheels for this Python version and build."""
    return MIN_PYTHON <= version < MAX_PYTHON and platform == "win-amd64" and not free_threaded


def is_long_path_support_enabled() -> bool:
    """Return whether `LongPathsEnabled` is set in the Windows registry."""
    if sys.platform == "win32":
        import winreg

        key_path = r"SYSTEM\CurrentControlSet\Control\FileSystem"
        with suppress(OSError), winreg.OpenKey(winreg.HKEY_LOCAL_MACHINE, key_path) as key:
            return winreg.QueryValueEx(key, "LongPathsEnabled")[0] == 1
    return False


def check_path_length(project_directory: Path) -> None:
    """Raise `UserError` if `project_directory` is too long for the dependencies to install."""
    length = len(str(project_directory))
    if length > MAX_PROJECT_PATH_LENGTH and not is_long_path_support_enabled():
        raise UserError(
            "launcher.path_too_long", path=str(project_directory), length=length, limit=MAX_PROJECT_PATH_LENGTH
        )


def check_runtime_libraries() -> None:
    """Raise `UserError` if one of `RUNTIME_LIBRARIES` cannot be loaded."""
    for library in RUNTIME_LIBRARIES:
        try:
            ctypes.CDLL(library)
        except OSError as error:
            raise UserError("launcher.missing_runtime", library=library) from error


def print_message(message: Message) -> None:
    """Print `message` in every interface language."""
    for language in LANGUAGES:
        with use_language(language):
            print(f"\n{message}", flush=True)


@contextmanager
def lock_installation(project_directory: Path) -> Iterator[None]:
    """Prevent a second double-click from running pip concurrently. The lock is released when its file is closed."""
    with (project_directory / ".install.lock").open("ab") as lock_file:
        if sys.platform == "win32":
            import msvcrt

            try:
                msvcrt.locking(lock_file.fileno(), msvcrt.LK_NBLCK, 1)
            except OSError as error:
                raise UserError("launcher.already_installing") from error
        yield


def install_dependencies(project_directory: Path) -> Path:
    """Return the interpreter of `.venv`. pip runs only if `_DEPENDENCY_FILES` changed since its last success."""
    venv_directory = project_directory / ".venv"
    interpreter, fingerprint_path = venv_directory / "Scripts" / "python.exe", venv_directory / "dependencies.sha256"
    digest = hashlib.sha256(b"".join((project_directory / name).read_bytes() for name in _DEPENDENCY_FILES)).digest()
    # guanchao.bat tries `.venv` first, so any other interpreter means that it is absent, broken or unsupported.
    is_venv_usable = Path(sys.prefix).resolve() == venv_directory.resolve()
    if is_venv_usable and fingerprint_path.is_file() and fingerprint_path.read_bytes() == digest:
        return interpreter
    check_path_length(project_directory)
    wheelhouse = project_directory / "wheelhouse"
    pip_arguments = ["pip", "install", "-r", "requirements.txt", "-c", "constraints.txt"]
    pip_arguments += ["--no-index", "--find-links", wheelhouse.name] if wheelhouse.is_dir() else []
    with lock_installation(project_directory):
        print_message(Message("launcher.installing"))
        if not is_venv_usable:
            venv.create(venv_directory, clear=True)
        for arguments in (["ensurepip"], pip_arguments):
            if subprocess.call([str(interpreter), "-m", *arguments], cwd=project_directory):
                raise UserError("launcher.wheelhouse_failed" if wheelhouse.is_dir() else "launcher.download_failed")
        fingerprint_path.write_bytes(digest)
    return interpreter


def main(arguments: list[str]) -> int:
    """Install the dependencies if necessary, run the CLI with `arguments` and return the exit code."""
    if arguments == ["--check-python"]:
        free_threaded = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
        return 0 if is_supported_python(sys.version_info[:3], sysconfig.get_platform(), free_threaded) else 1
    try:
        check_runtime_libraries()
        interpreter = install_dependencies(PROJECT_DIRECTORY)
        if not arguments:
            print_message(Message("launcher.starting"))
        return subprocess.call([str(interpreter), "-P", "-m", "pipeline.cli", *arguments])
    except UserError as error:
        print_message(error.message)
    except OSError as error:
        print_message(Message("launcher.file_error", {"path": str(PROJECT_DIRECTORY), "cause": str(error)}))
    except KeyboardInterrupt:
        return 130
    return 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
