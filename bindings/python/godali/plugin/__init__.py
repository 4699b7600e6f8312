"""Bridges to deep learning frameworks. Each one imports its framework, and this package none."""
