"""The rivals' errors that were recorded once, from the same twenty images, and are not run again."""

RESNET_BY_KIND = {  # a ResNet-50 with a feature pyramid, fine-tuned on a GPU
    "field": {
        "mouse-openfield": 1.41,
        "mouse-reaching": 3.55,
        "salmon": 3.35,
        "gauges": 1.38,
        "leaves": 1.39,
        "bees": 8.95,
    },
    "specimen": {"fly-wings": 0.40, "london-faces": 1.17, "imm-faces": 2.31, "mouse-mirror": 1.86},
    "varied": {"cat-faces": 4.30, "willow-duck": 7.91, "willow-motorbike": 10.22},
}
RESNET = {name: error for errors in RESNET_BY_KIND.values() for name, error in errors.items()}
DEEPLABCUT = {"mouse-openfield": 2.92, "mouse-reaching": 4.20}  # release 3.0.2
