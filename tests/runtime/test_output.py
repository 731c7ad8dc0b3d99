import os
import resource
import stat
from pathlib import Path

import pytest

from exactcheck.runtime.output import OutputError, check_writable, is_same_file, write_file


@pytest.fixture
def existing_file(tmp_path):
    (path := tmp_path / "file").write_text("old")
    return path


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_replacement_keeps_mode_and_symbolic_link(existing_file, tmp_path, mode):
    existing_file.chmod(mode)
    (link := tmp_path / "link").symlink_to(existing_file)
    write_file(link, "new")
    assert (existing_file.read_text(), stat.S_IMODE(existing_file.stat().st_mode)) == ("new", mode)
    assert link.is_symlink()
    assert set(tmp_path.iterdir()) == {existing_file, link}


@pytest.mark.parametrize("operation", [check_writable, lambda path: write_file(path, "new")])
@pytest.mark.parametrize(
    ("name", "message"),
    [("file", "read-only"), (".", "directory"), ("missing/file", "does not exist"), ("x" * 300, "too long")],
)
def test_unwritable_path_is_refused(existing_file, tmp_path, operation, name, message):
    existing_file.chmod(0o444)
    with pytest.raises(OutputError, match=message):
        operation(tmp_path / name)
    assert existing_file.read_text() == "old"
    assert list(tmp_path.iterdir()) == [existing_file]


def test_check_creates_nothing_and_long_name_is_written(tmp_path):
    check_writable(path := tmp_path / ("x" * 255))
    assert list(tmp_path.iterdir()) == []
    write_file(path, content := os.urandom(9 << 20))
    assert path.read_bytes() == content


def test_failed_write_leaves_the_old_file(existing_file, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OutputError, match="too large"):
            write_file(existing_file, "x" * 2000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert existing_file.read_text() == "old"
    assert list(tmp_path.iterdir()) == [existing_file]


def test_open_descriptor_is_appended_to(existing_file):
    with existing_file.open("a") as log:
        check_writable(path := Path(f"/dev/fd/{log.fileno()}"))
        write_file(path, " new")
    assert existing_file.read_text() == "old new"


def test_named_pipe_is_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    check_writable(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK)) as reader:
        write_file(path, "new")
        assert reader.read() == "new"


def test_paths_are_compared_through_links(existing_file, tmp_path):
    (tmp_path / "hard").hardlink_to(existing_file)
    (tmp_path / "dangling").symlink_to("future")
    assert is_same_file(tmp_path / "hard", existing_file)
    assert is_same_file(tmp_path / "dangling", tmp_path / "future")
    assert not is_same_file(existing_file, tmp_path / "future")
