"""Upgrades of locators and refiners."""

from store.models.upgrades.rules import Rules, renamed

FROM_1: Rules = {
    "DeepLocator": renamed("Dinov2Locator", scout="pose_head"),
    "Scout": renamed("PoseHead"),
    "Marker": renamed("LandmarkHead"),
    "Polisher": renamed("Refiner"),
    "Leap": renamed("ResponseMapStep"),
    "Salvage": renamed("OcclusionModel", polished="refined"),
}
