"""Upgrades of locators and refiners."""

from store.models.upgrades.rules import Node, Rules, renamed


def _dinov2_locator(node: Node) -> Node:
    """Its hands move into a pose prior. Which way up its objects stood is not known."""
    prior = {name: node["fields"][name] for name in ("handed", "mirror_odds")}
    node = renamed("Dinov2Locator", scout="pose_head", handed=None, mirror_odds=None)(node)
    node["fields"]["prior"] = {"class": "PosePrior", "fields": prior}
    return node


def _occlusion_model(node: Node) -> Node:
    prior = {name: node["fields"][name] for name in ("mean", "covariance")}
    node = renamed("OcclusionModel", polished="refined", mean=None, covariance=None)(node)
    node["fields"]["prior"] = {"class": "ShapePrior", "fields": prior}
    return node


FROM_1: Rules = {
    "DeepLocator": _dinov2_locator,
    "Scout": renamed("PoseHead"),
    "Marker": renamed("LandmarkHead"),
    "Polisher": renamed("Refiner"),
    "Leap": renamed("ResponseMapStep"),
    "Salvage": _occlusion_model,
    "Norm": renamed("UsualLikeness"),
}
