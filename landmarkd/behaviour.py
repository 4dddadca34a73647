"""Speeds, distances, zones and bouts, from tracks."""

from functools import cached_property
from pathlib import Path
from typing import IO, Any

from landmarkd.api import Api
from landmarkd.errors import Error
from landmarkd.outputs import Location, saving

Rows = list[dict[str, Any]]


class Behaviour:
    """Tables as lists of rows, which `pandas.DataFrame` takes. They are fetched once, on first use."""

    def __init__(self, api: Api, *route: str, **query: Any) -> None:
        self._api, self._route, self._query = api, (*route, "behaviour"), query

    @cached_property
    def reply(self) -> dict[str, Any]:
        reply = self._api.call("GET", *self._route, params=self._query, timeout=None)
        self._api.feedback.warn(*reply["warnings"])
        return reply

    @property
    def summary(self) -> Rows:
        """A row for each video and individual."""
        return self.reply["summary"]

    @property
    def bouts(self) -> Rows:
        """A row for each bout, and each visit to a zone."""
        return self.reply["bouts"]

    @property
    def distances(self) -> Rows:
        """A row for each two individuals of a video."""
        return self.reply["distances"]

    def export(self, path: Location, format: str | None = None, *, force: bool = False) -> None:
        """Save the table "summary", "bouts", "distances" or "frames" as CSV, or "paths" as SVG."""
        is_svg = Path(path).suffix.lower() == ".svg"
        format = format or ("paths" if is_svg else "summary")
        if is_svg != (format == "paths") or Path(path).suffix.lower() not in (".svg", ".csv", ".txt", ""):
            ending = ".svg" if format == "paths" else ".csv"
            raise Error(f"{path} cannot hold the {format}. End it in {ending}.", "bad_path")
        with saving(path, "results", force) as file:
            self.write(file, format)

    def write(self, file: IO[bytes], format: str = "summary") -> None:
        self._api.download(file, *self._route, format=format, **self._query)
