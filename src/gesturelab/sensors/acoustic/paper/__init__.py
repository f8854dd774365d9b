"""Implement the published method."""
