"""Classifiers that know no sensor, and their saved form."""
