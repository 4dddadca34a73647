"""The network as it is served, against the one that PyTorch trains. The weights are random."""

import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
import torch

from app.demo.fish import draw_fish
from models.geometry.pyramid import to_colour, to_grey
from models.inference import session
from models.inference.graph import Graph
from models.landmarks.network import serving
from models.landmarks.network.module import HeatMapNetwork, fold, to_pixels
from tests.releases.record import FOLDER

VIEWS = np.array([draw_fish(seed, size=(96, 64), span=70).image for seed in range(6)])


@pytest.fixture(scope="module", params=[4, 8])
def module(request):
    torch.manual_seed(0)
    module = HeatMapNetwork(5, request.param)
    with torch.no_grad():
        for _ in range(30):  # so that the normalisations learn the views
            module(to_pixels(VIEWS[:2], "cpu"))
    fold(module)
    return module.requires_grad_(False)


def misfit(maps, expected):
    return np.std(maps - expected) / np.std(expected)


def test_both_runtimes_compute_the_same_maps(module):
    assert misfit(module.stored().maps(VIEWS), module(to_pixels(VIEWS, "cpu")).numpy()) < 0.01


def test_eight_bits_come_close_on_other_views(module):
    exact = module.stored()
    network = exact.quantised(VIEWS[:4])
    assert sum(each.weights.nbytes for each in network.layers) < 3.1e6
    assert 0 < misfit(network.maps(VIEWS[4:]), exact.maps(VIEWS[4:])) < 0.15


def test_a_view_gives_the_same_maps_in_any_batch(module):
    network = module.stored().quantised(VIEWS)
    np.testing.assert_allclose(network.maps(VIEWS[:2])[1], network.maps(VIEWS[1:2])[0], atol=1e-5)


def test_grey_gives_the_maps_of_three_equal_channels(module, monkeypatch):
    monkeypatch.setattr(serving, "_MEAN", np.full(3, 114.0))  # or the padding would differ by its tint
    network, grey = module.stored(), to_grey(VIEWS[0])
    assert misfit(network.maps([grey]), network.maps([to_colour(grey)])) < 1e-4


def test_no_two_products_overflow_sixteen_bits(module):
    """As they would on processors without VNNI."""
    network = module.stored().quantised(VIEWS[:1])
    assert all(
        2 * 255 * int(abs(each.weights).max()) < 2**15 for each in network.layers if each.units is not None
    )


def test_training_can_start_from_a_served_network(module):
    network, again = module.stored().quantised(VIEWS), HeatMapNetwork(5, module.stride).requires_grad_(False)
    again.load(network)
    assert misfit(again(to_pixels(VIEWS, "cpu")).numpy(), network.maps(VIEWS)) < 0.15


def test_layers_that_are_not_the_networks_are_refused(module):
    network = module.stored().quantised(VIEWS[:1])
    first, second, *others = network.layers
    for change in (
        {"layers": (first, *others)},
        {"layers": (first, replace(second, name="../weights"), *others)},
        {"layers": (first, replace(second, weights=second.weights[:, :, :1]), *others)},
        {"ranges": network.ranges[1:]},
    ):
        with pytest.raises(ValueError, match=r"not those|shape"):
            replace(network, **change)


def test_a_session_on_the_cpu_keeps_no_encoded_copy_of_its_weights(monkeypatch):
    monkeypatch.setattr(session, "has_gpu", lambda: False)
    graph, weights = Graph(), np.ones((1000, 1000), np.float32)
    output = graph.add("MatMul", graph.input("rows", np.float32, 1, 1000), weights)
    session.Session(graph, [output])  # loads the runtime
    tracemalloc.start()
    opened = session.Session(graph, [output])
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < weights.nbytes / 10
    np.testing.assert_array_equal(opened(rows=weights[:1])[0], np.full((1, 1000), 1000))


def test_serving_a_model_of_an_earlier_release_imports_no_pytorch():
    script = """
import sys, zipfile
from worker.rehearsal import check_import, load_libraries
load_libraries()
check_import(zipfile.ZipFile(sys.argv[1]).read("data/models/network/1.landmarkd"), "It")
sys.exit("torch" in sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, FOLDER / "0.2.0-variants.zip"], check=True)


def test_serving_a_model_file_does_not_load_the_training():
    script = """
import sys, zipfile
import app.api.main
from worker.rehearsal import check_import
check_import(zipfile.ZipFile(sys.argv[1]).read("data/models/network/1.landmarkd"), "It")
assert not {"models.landmarks.training.fitting", "scipy.optimize"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script, FOLDER / "0.2.0-variants.zip"], check=True)
