"""Upgrades of landmark models and their detectors."""

from store.models.upgrades.rules import Rules, renamed

FROM_1: Rules = {
    "LandmarkModel": renamed(finder="detector", salvage="occlusion"),
    "Finder": renamed("LandmarkDetector", polisher="refiner"),
}
