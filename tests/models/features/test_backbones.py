import huggingface_hub.constants
import pytest

from models.features.backbones import Backbone, BackboneMissingError


@pytest.mark.parametrize("fault", [RuntimeError("CAS service error"), ValueError("Unknown proxy scheme")])
def test_any_failed_download_says_how_to_supply_the_weights(monkeypatch, fault):
    def download(*_, **__):
        assert huggingface_hub.constants.HF_HUB_DISABLE_XET
        raise fault

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_XET", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(BackboneMissingError, match=rf"{type(fault).__name__}.*hf download"):
        Backbone("a backbone", "nobody/nothing", "0" * 40, "NO_SUCH_VARIABLE").weights()
