"""Where the tracks of videos are written. A file is named after its video's path and the model's version."""

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from app.cli.options import Output
from landmarkd import Error
from landmarkd.outputs import EXTENSION_OF, Kind, check_replaceable
from store.exports.formats import OF_ALL_VIDEOS, OF_TRACKS


class Target(NamedTuple):
    video: str
    path: Path
    format: str
    kind: Kind


class TrackOutputs:
    def __init__(
        self,
        output: Output,
        overlays: Path | None,
        videos: Mapping[str, Path | None],
        model: str,
        version: int,
    ) -> None:
        """Refuses now, before anything is tracked. `videos` has the file of each that is not stored."""
        if output.format not in OF_TRACKS:
            raise Error(
                f"Tracks cannot be written as {output.format}. Use {', '.join(OF_TRACKS)}.", "bad_format"
            )
        self.output, self.targets = output, list[Target]()
        self.together = not output.is_folder and (output.format in OF_ALL_VIDEOS or len(videos) == 1)
        paths, ending = {name: _relative(name, file) for name, file in videos.items()}, f"-{model}-v{version}"
        if (out := output.path) and output.is_folder:
            extension = EXTENSION_OF[output.format]
            self._add(paths, lambda path: out / f"{path}{ending}{extension}", output.format, "results")
        elif out and not self.together:
            self._add(
                paths,
                lambda path: out.with_name(f"{out.stem}-{'-'.join(path.parts)}{ending}{out.suffix}"),
                output.format,
                "results",
            )
        elif out:
            check_replaceable(out, "results", output.force)
        elif not self.together:
            raise Error(
                f"A {output.format} file holds one video. Give -o FOLDER/, and each gets its own.", "bad_path"
            )
        if overlays:
            self._add(paths, lambda path: overlays / f"{path}-tracked.mp4", "mp4", "overlay")

    def _add(
        self,
        paths: Mapping[str, PurePosixPath],
        place: Callable[[PurePosixPath], Path],
        format: str,
        kind: Kind,
    ) -> None:
        """`a.mp4` and `a.avi` keep their endings, to stay apart."""
        stems = Counter(str(path.with_suffix("")).casefold() for path in paths.values())
        taken: dict[str, str] = {}
        for video, path in paths.items():
            target = place(path if stems[str(path.with_suffix("")).casefold()] > 1 else path.with_suffix(""))
            if (other := taken.setdefault(str(target).casefold(), video)) != video:
                raise Error(
                    f"{other} and {video} would both be written to {target}. Give -o FOLDER/.", "bad_path"
                )
            check_replaceable(target, kind, self.output.force)
            self.targets.append(Target(video, target, format, kind))


def _relative(name: str, file: Path | None) -> PurePosixPath:
    """From the working folder if it can be, so that it does not depend on what else is tracked."""
    return PurePosixPath(file.relative_to(Path.cwd()) if file and file.is_relative_to(Path.cwd()) else name)
