"""The locator for parts that move, and for crowds: two small fine-tuned networks.

The pose network sees the whole image and says where objects lie, how they are turned and how large they are.
The landmark network then sees each object alone, in canonical space. Only training imports PyTorch.
"""
