"""Splits, metrics, controls and paired comparisons."""
