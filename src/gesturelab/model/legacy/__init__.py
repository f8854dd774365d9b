"""All that only the models and the runs of earlier releases need."""
