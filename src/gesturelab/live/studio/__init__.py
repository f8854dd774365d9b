"""One page in the browser to record, train and try a model."""
