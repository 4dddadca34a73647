"""With a stand-in for the GPU: what PyTorch raises on one, at the places where it does."""

import pytest
import torch

from models.features import devices
from models.features.devices import GpuError, best_device, falling_back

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
