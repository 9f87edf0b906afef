import errno
import os
from pathlib import Path

import pytest

from pipeline.storage.output_files import write_output_files

PREVIOUS_FILES = {"summary.json": b"old", "posts.parquet": b"old", "notes.txt": b"unrelated"}
UPDATED_FILES = {"summary.json": b"new", "help.csv": b"new", "posts.parquet": b"new"}


@pytest.fixture
def output_directory(tmp_path):
    write_output_files(tmp_path / "out", PREVIOUS_FILES)
    return tmp_path / "out"


def read_directory(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


def wrap_with_failure(function, failing_index, error_number):
    calls = []

    def call_or_raise(*arguments):
        calls.append(arguments)
        if len(calls) - 1 == failing_index:
            raise OSError(error_number, os.strerror(error_number))
        return function(*arguments)

    return call_or_raise


def test_files_are_replaced_and_unrelated_files_kept(output_directory):
    write_output_files(output_directory, UPDATED_FILES)
    assert read_directory(output_directory) == PREVIOUS_FILES | UPDATED_FILES


@pytest.mark.parametrize("failing_index", range(3))
def test_full_disk_keeps_previous_files(output_directory, failing_index, monkeypatch):
    monkeypatch.setattr(os, "fsync", wrap_with_failure(os.fsync, failing_index, errno.ENOSPC))
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        write_output_files(output_directory, UPDATED_FILES)
    assert read_directory(output_directory) == PREVIOUS_FILES


@pytest.mark.parametrize("failing_index", range(5))
def test_locked_file_rolls_back_completed_renames(output_directory, failing_index, monkeypatch):
    monkeypatch.setattr(Path, "replace", wrap_with_failure(Path.replace, failing_index, errno.EACCES))
    with pytest.raises(PermissionError):
        write_output_files(output_directory, UPDATED_FILES)
    assert read_directory(output_directory) == PREVIOUS_FILES


def test_directory_with_an_output_name_is_not_deleted(output_directory):
    write_output_files(output_directory / "help.csv", PREVIOUS_FILES)
    with pytest.raises(IsADirectoryError):
        write_output_files(output_directory, UPDATED_FILES)
    assert read_directory(output_directory / "help.csv") == PREVIOUS_FILES
