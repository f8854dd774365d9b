"""Hydra, the DVC stages, studies and new projects."""
