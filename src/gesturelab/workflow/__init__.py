"""Everything that knows Hydra, DVC or MLflow."""
