# One's own recordings: give dataset.sensor and dataset.path.
name: null
sensor: null
source: folder
