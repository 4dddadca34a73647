"""Pretrained weights: from a folder, or from Hugging Face's cache, which is filled on first need."""

import logging
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from models.examples import Progress, no_progress

FILE = "model.safetensors"
_PATIENCE_SECONDS = 30

logger = logging.getLogger(__name__)

RGB_MEAN, RGB_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)  # that both backbones learned on


class BackboneMissingError(RuntimeError):
    """The weights cannot be had. The message says how to supply them."""


@dataclass(frozen=True)
class Backbone:
    name: str
    repository: str
    revision: str
    folder_variable: str  # names a folder that holds FILE, for closed networks

    def at_hand(self) -> Path | None:
        """The weights file, or None if it has yet to be downloaded. Raises if it never can be."""
        if folder := os.environ.get(self.folder_variable):
            if not (Path(folder) / FILE).is_file():
                raise self._missing(f"the folder that {self.folder_variable} names has no {FILE}")
            return Path(folder) / FILE
        from huggingface_hub import is_offline_mode, try_to_load_from_cache

        if isinstance(cached := try_to_load_from_cache(self.repository, FILE, revision=self.revision), str):
            return Path(cached)
        if is_offline_mode():
            raise self._missing("they were never downloaded, and HF_HUB_OFFLINE is set")
        return None

    def weights(self, progress: Progress = no_progress) -> Path:
        """The weights file, downloaded if need be."""
        return self.at_hand() or self._download(progress)

    def _download(self, progress: Progress) -> Path:
        from huggingface_hub import constants, hf_hub_download
        from tqdm import tqdm

        stage = f"downloading {self.name}"

        class Reporter(tqdm):
            def __init__(self, total: int | None = None, initial: int = 0, **_: Any) -> None:
                super().__init__(total=total, initial=initial, disable=True)

            def update(self, n: float | None = 1) -> None:
                self.n += n or 0
                progress(min(1, self.n / self.total) if self.total else 0, stage)

        logger.info("Downloading the weights of %s from Hugging Face", self.name)
        progress(0, stage)
        constants.HF_HUB_DISABLE_XET = True  # it hangs where its hosts are blocked. Plain HTTP times out.
        try:
            self._reach_hub()
            return Path(hf_hub_download(self.repository, FILE, revision=self.revision, tqdm_class=Reporter))
        except Exception as error:  # proxies and firewalls fail in many ways, and none may cost the job
            raise self._missing(f"the download from Hugging Face failed ({type(error).__name__})") from error

    def _reach_hub(self) -> None:
        """Raises unless it answers. Behind a firewall, the download would keep trying for six minutes."""
        from huggingface_hub import constants, errors, get_hf_file_metadata, hf_hub_url

        url = hf_hub_url(self.repository, FILE, revision=self.revision)
        with suppress(errors.HfHubHTTPError):  # a busy hub is worth the download's retries
            get_hf_file_metadata(url, timeout=max(_PATIENCE_SECONDS, constants.HF_HUB_ETAG_TIMEOUT))

    def _missing(self, cause: str) -> BackboneMissingError:
        return BackboneMissingError(
            f"The weights of {self.name} are not here: {cause}. On a machine with a connection, run "
            f"`hf download {self.repository} {FILE} --revision {self.revision} --local-dir FOLDER`, "
            f"and name that folder in {self.folder_variable}."
        )


RESNET = Backbone(
    "ResNet-18",
    "timm/resnet18.a1_in1k",
    "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "LANDMARKD_RESNET_FOLDER",
)
DINOV2 = Backbone(
    "DINOv2", "facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056", "LANDMARKD_DINOV2_FOLDER"
)
