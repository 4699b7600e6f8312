"""Automatic augmentation: `auto_augment`, `rand_augment` and `trivial_augment`.

They choose from `augmentations`, or from your own: see `core`.
"""
