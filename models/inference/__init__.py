"""Running neural networks: ONNX Runtime, on graphs that this code builds from plain arrays."""
