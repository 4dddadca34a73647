"""Upgrades of context models and of part detectors."""

from store.models.upgrades.rules import Rules, renamed

FROM_1: Rules = {
    "Constellation": renamed(finder="detector"),
}
