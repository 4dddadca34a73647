"""Data sets. `DatasetStore` (store) changes them, and `Dataset` (dataset) reads them.

On disk        schema, index, images, videos, deleted
Landmarks      landmarks (ids and layouts), landmark_names, renaming, skeleton
By hand        edits, specimens
Going back     history, undo
"""
