"""What `configure_process` gives every process of the service, and pytest's too."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np


def test_threads_read_arrays_side_by_side(tmp_path):
    """A collection hands over to another thread in the middle of a header, as a finaliser may."""
    table = np.ones(3, [(f"field{number}", "<f4") for number in range(400)])
    np.save(file := tmp_path / "table.npy", table)
    with ThreadPoolExecutor(1) as other:
        reads = []

        def interrupt(*_):
            if threading.current_thread() is threading.main_thread():
                reads.append(other.submit(np.load, file))
                wait(reads, timeout=0.05)

        gc.callbacks.append(interrupt)
        try:
            own = np.load(file)
        finally:
            gc.callbacks.remove(interrupt)
    assert reads and all((each == table).all() for each in [own, *(read.result() for read in reads)])
