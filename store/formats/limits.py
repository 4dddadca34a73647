"""How much one annotation file may hold. Readers count as they go, so a refusal comes early."""

from collections import Counter
from dataclasses import dataclass, field

from runtime.errors import TooLarge
from runtime.settings import Settings

HEAD = 2**17  # characters in which a file shows its format: enough for the header of a thousand landmarks


@dataclass
class Limits:
    """Of one file."""

    landmarks: int
    images: int
    objects: int  # in one image
    _counts: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, settings: Settings) -> "Limits":
        return cls(settings.max_landmarks, settings.max_images, settings.max_labelled_objects)

    def count(self, image: str, objects: int = 1) -> None:
        self._counts[image] += objects
        self.check_images(len(self._counts))
        self.check_objects(image, self._counts[image])

    def check_objects(self, image: str, count: int) -> None:
        if count > self.objects:
            raise TooLarge(
                f"{image[:200]} has over {self.objects:,} objects (LANDMARKD_MAX_LABELLED_OBJECTS)."
            )

    def check_images(self, count: int) -> None:
        if count > self.images:
            raise TooLarge(f"it names over {self.images:,} images, the limit (LANDMARKD_MAX_IMAGES).")

    def check_landmarks(self, count: int) -> None:
        if count > self.landmarks:
            raise TooLarge(
                f"{count} landmarks are over the limit of {self.landmarks} (LANDMARKD_MAX_LANDMARKS)."
            )
