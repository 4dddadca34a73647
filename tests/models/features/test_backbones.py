"""Downloads from a stand-in for Hugging Face, on loopback."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from huggingface_hub import constants

from models.features import backbones
from models.features.backbones import Backbone, BackboneMissingError

BACKBONE = Backbone("a backbone", "nobody/nothing", "0" * 40, "NO_SUCH_VARIABLE")
WEIGHTS = b"some weights"
SILENCE = None


@pytest.fixture
def replies(monkeypatch, tmp_path):
    """The statuses of the hub's next replies. After them it works."""
    statuses, over = [], threading.Event()

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            if (status := statuses.pop(0) if statuses else 200) is SILENCE:
                over.wait()
                return
            self.send_response(status)
            self.send_header("X-Repo-Commit", BACKBONE.revision)
            self.send_header("ETag", "1")
            self.send_header("Content-Length", str(len(WEIGHTS)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(WEIGHTS)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        url = f"http://127.0.0.1:{hub.server_port}"
        settings = {
            "HUGGINGFACE_CO_URL_TEMPLATE": constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(
                constants.ENDPOINT, url
            ),
            "ENDPOINT": url,
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": False,
            "HF_HUB_DISABLE_XET": False,
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": True,
        }
        for name, value in settings.items():
            monkeypatch.setattr(constants, name, value)
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        yield statuses
        over.set()
        hub.shutdown()


def test_a_busy_hub_is_asked_again(replies):
    replies += [503, 503]
    assert BACKBONE.weights().read_bytes() == WEIGHTS


def test_a_hub_that_never_answers_is_asked_once(replies, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_ETAG_TIMEOUT", 0.5)
    monkeypatch.setattr(backbones, "_PATIENCE_SECONDS", 0.5)
    replies.append(SILENCE)
    with pytest.raises(BackboneMissingError, match=r"Timeout.*hf download"):
        BACKBONE.weights()


@pytest.mark.parametrize("fault", [RuntimeError("CAS service error"), ValueError("Unknown proxy scheme")])
def test_any_failed_download_says_how_to_supply_the_weights(replies, monkeypatch, fault):
    def download(*_, **__):
        assert constants.HF_HUB_DISABLE_XET
        raise fault

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    with pytest.raises(BackboneMissingError, match=rf"{type(fault).__name__}.*hf download"):
        BACKBONE.weights()
