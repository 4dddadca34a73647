"""With a stand-in for the GPU: what PyTorch and ONNX Runtime raise on one, at the places where it does."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from models.features import devices
from models.features.devices import GpuError, best_device, falling_back
from models.inference import session
from models.inference.graph import Graph

NO_KERNEL = RuntimeError("CUDA error: no kernel image is available for execution on the device")


@pytest.fixture
def gpu(monkeypatch):
    state, ones = {"free": 2**33, "fault": None}, torch.ones

    def on_the_gpu(*shape, device):
        if state["fault"]:
            raise state["fault"]
        return ones(*shape)

    monkeypatch.setattr(devices, "_gpu", devices._Gpu())
    monkeypatch.setattr(torch, "ones", on_the_gpu)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda: (state["free"], 2**34))
    return state


def fills_the_gpu():
    if best_device() == "cuda":
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 GiB")
    return "done"


@pytest.mark.parametrize(
    ("state", "wanted", "device"),
    [({}, "", "cuda"), ({}, "cpu", "cpu"), ({"fault": NO_KERNEL}, "", "cpu"), ({"free": 2**20}, "", "cpu")],
)
def test_only_a_gpu_that_works_and_has_room_is_used(gpu, monkeypatch, state, wanted, device):
    gpu.update(state)
    monkeypatch.setenv("LANDMARKD_DEVICE", wanted)
    assert falling_back(best_device) == (device, device)
    assert falling_back(lambda: "without PyTorch")[1] == "cpu"


def test_work_that_fills_the_gpu_is_done_on_the_cpu_and_the_gpu_tried_later(gpu, monkeypatch):
    assert falling_back(fills_the_gpu) == ("done", "cpu")
    assert best_device() == "cpu"
    monkeypatch.setattr(devices._gpu, "next_try", 0)
    assert best_device() == "cuda"


def test_the_setting_can_insist_on_the_gpu(gpu, monkeypatch):
    monkeypatch.setenv("LANDMARKD_DEVICE", "cuda")
    with pytest.raises(GpuError, match="out of memory"):
        falling_back(fills_the_gpu)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    with pytest.raises(GpuError, match="sees none"):
        best_device()


@pytest.fixture
def runtime_gpu(monkeypatch):
    """`onnxruntime-gpu`, whose GPU computes as the CPU does until it is given a fault."""
    real, state = session._runtime(), {"opening": None, "running": None}

    def open_session(model, options, providers, **_):
        on_cpu = real.InferenceSession(model, options, providers[-1:])

        def meet(fault):
            if len(providers) > 1 and state[fault]:
                raise state[fault]
            return on_cpu

        meet("opening")
        return SimpleNamespace(
            get_providers=lambda: providers, run=lambda *given: meet("running").run(*given)
        )

    monkeypatch.setattr(real, "get_available_providers", lambda: ["CUDAExecutionProvider"])
    stand_in = SimpleNamespace(**vars(real) | {"InferenceSession": open_session})
    monkeypatch.setattr(session, "_runtime", lambda: stand_in)
    session.has_gpu.cache_clear()
    yield state
    session.has_gpu.cache_clear()


@pytest.mark.parametrize(
    ("fault", "wanted", "device"),
    [(None, "", "cuda"), (None, "cpu", "cpu"), ("opening", "", "cpu"), ("running", "", "cpu")],
)
def test_detection_says_where_it_ran_and_outlasts_its_gpu(runtime_gpu, monkeypatch, fault, wanted, device):
    runtime_gpu[fault] = Exception("CUDA failure 2: out of memory")
    monkeypatch.setenv("LANDMARKD_DEVICE", wanted)
    graph = Graph()
    negated = session.Session(graph, [graph.add("Neg", graph.input("numbers", np.float32, 2))])
    assert falling_back(lambda: negated(numbers=np.float32([1, 2]))[0].tolist()) == ([-1, -2], device)
    assert session.has_gpu() == (fault != "opening" and wanted != "cpu")
