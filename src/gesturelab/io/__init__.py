"""Tables and arrays: their columns, axes and units, with no sensor in them."""
