"""Any numbers over time: an accelerometer, a glove, or the features of a radar."""
