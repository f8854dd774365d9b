"""The one way to train a model, and the one way to adapt one."""
