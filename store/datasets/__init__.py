"""Data sets. `DatasetStore` (store) changes them, and `Dataset` (dataset) reads them.

On disk        schema, index, deleted
Landmarks      landmarks (ids and layouts), renaming, skeleton
An upload      uploads, archives, images, videos; then labels, which calls former_layouts and landmark_names
               for the columns, label_matching for the image, and replacing for the older label's fate
By hand        edits, specimens
Going back     history, undo
"""
