"""The locator for objects that vary widely in looks: regressions on frozen DINOv2 features."""
