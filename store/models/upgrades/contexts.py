"""Upgrades of context models and of part detectors."""

from store.models.upgrades.rules import Node, Rules, renamed


def _gabor_part_detector(node: Node) -> Node:
    """Its densities move into one field. Templates are no longer stored, since they follow from those."""
    fields = dict(node["fields"])
    densities = {name: fields.pop(name) for name in ("background", "components", "counts")}
    del fields["templates"]
    coarse = {"class": "Likelihoods", "fields": densities}
    return {"class": "GaborPartDetector", "fields": fields | {"coarse": coarse}}


FROM_1: Rules = {
    "Constellation": renamed(finder="detector"),
    "Voter": renamed(doubt="threshold"),
    "PartDetector": _gabor_part_detector,
}
