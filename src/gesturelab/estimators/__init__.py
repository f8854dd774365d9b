"""scikit-learn transformers and classifiers on arrays. They know no sensor."""
