"""The locators that there are."""

from models.landmarks.dinov2.locator import Dinov2Locator
from models.landmarks.gradient.locator import GradientLocator
from models.landmarks.locator import Locator

LOCATORS: tuple[type[Locator], ...] = (GradientLocator, Dinov2Locator)
