import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.service import wait_until
from models.inference.sharing import SharedPasses


def test_threads_that_wait_share_a_pass_and_each_gets_its_own_answer():
    sizes, released = [], threading.Event()

    def run(batch):
        sizes.append(len(batch))
        released.wait()
        if batch.shape[1] == 5:
            raise MemoryError
        return -batch

    passes = SharedPasses(run)
    batches = [np.full(shape, n) for n, shape in enumerate([(1, 3), (2, 3), (1, 4), (3, 3), (1, 5), (1, 5)])]
    with ThreadPoolExecutor(len(batches)) as threads:
        answers = [threads.submit(passes, batches[0])]
        wait_until(lambda: sizes)
        answers += [threads.submit(passes, batch) for batch in batches[1:]]
        wait_until(lambda: len(passes._waiting) == 5)
        released.set()
    assert sorted(sizes) == [1, 1, 2, 5]
    for batch, answer in zip(batches[:4], answers, strict=False):
        np.testing.assert_array_equal(answer.result(), -batch)
    for answer in answers[4:]:
        with pytest.raises(MemoryError):
            answer.result()
