"""Making sure of the data folder before anything is served from it."""

import os

from runtime.errors import Invalid
from runtime.settings import Settings
from store.files import make_data_folder


def prepare_data_folder(settings: Settings) -> None:
    try:
        make_data_folder(settings.data_dir)
    except OSError as error:
        detail = f"The data folder {settings.data_dir} cannot be made: {error.strerror}."
        raise Invalid(detail, code="bad_path") from error
    if not os.access(settings.data_dir, os.W_OK):
        raise Invalid(f"The data folder {settings.data_dir} is not writable.", code="bad_path")
