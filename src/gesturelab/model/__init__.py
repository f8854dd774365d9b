"""A recogniser: declare, fit, adapt, spot, save and load."""
