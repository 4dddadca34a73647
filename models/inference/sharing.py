"""One pass for several threads. A GPU takes about as long for a batch as for one picture."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import numpy as np
from numpy.typing import NDArray

Batch = NDArray[Any]


class SharedPasses:
    """Batches of one shape that arrive while a pass runs go into the next together."""

    def __init__(self, run: Callable[[Batch], Batch]) -> None:
        self._run = run
        self._waiting: dict[Future[Batch], Batch] = {}
        self._turn = threading.Lock()

    def __call__(self, batch: Batch) -> Batch:
        answer: Future[Batch] = Future()
        self._waiting[answer] = batch
        with self._turn:
            if not answer.done():
                self._pass(
                    [key for key, own in self._waiting.copy().items() if own.shape[1:] == batch.shape[1:]]
                )
        return answer.result()

    def _pass(self, answers: list[Future[Batch]]) -> None:
        batches = [self._waiting.pop(answer) for answer in answers]
        try:
            results = np.split(self._run(np.concatenate(batches)), np.cumsum([len(each) for each in batches]))
        except BaseException as error:
            for answer in answers:
                answer.set_exception(error)
        else:
            for answer, result in zip(answers, results, strict=False):
                answer.set_result(result)
