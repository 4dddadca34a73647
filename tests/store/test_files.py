import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from runtime.errors import Invalid
from store.files import is_locked, locked, scratch_folder, sweep, try_lock, write_atomically
from store.names import check_name


def age(folder):
    for path in folder.iterdir():
        os.utime(path, (0, 0))


def test_a_lock_makes_edits_take_turns(tmp_path):
    counter = tmp_path / "counter"
    counter.write_text("0")

    def add_one(_):
        with locked(tmp_path / "lock"):
            write_atomically(tmp_path, counter, str(int(counter.read_text()) + 1).encode())

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(add_one, range(40)))
    assert counter.read_text() == "40"
    assert not any((tmp_path / "tmp").iterdir())


def test_a_lock_ends_with_its_holder(tmp_path):
    with try_lock(tmp_path / "lock"):
        assert is_locked(tmp_path / "lock")
        assert try_lock(tmp_path / "lock") is None
    assert not is_locked(tmp_path / "lock")


def test_the_sweep_takes_what_a_killed_process_left_and_nothing_in_use(tmp_path):
    dying = (
        "import os, pathlib, sys; from store.files import scratch_folder\n"
        "with scratch_folder(pathlib.Path(sys.argv[1])) as folder:\n"
        "    (folder / 'half').write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", dying, tmp_path]).returncode == 9
    (tmp_path / "tmp/half-discarded").mkdir()
    with scratch_folder(tmp_path) as in_use:
        (in_use / "work").write_text("work")
        age(tmp_path / "tmp")
        sweep(tmp_path)
        assert [path.name for path in tmp_path.glob("tmp/*/*")] == ["work"]
    assert not any((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize("name", ["", ".", "..", "../up", "a/b", "a\\b", "a@1", "a\n", "-a", "a\0", "a" * 64])
def test_a_name_cannot_be_a_path_or_a_reference(name):
    with pytest.raises(Invalid):
        check_name(name, "model")


@pytest.mark.parametrize("name", ["wing", "Flügel_2.0", "2024-wings", "翅"])
def test_ordinary_names_pass(name):
    assert check_name(name, "model") == name
