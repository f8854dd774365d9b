# Early takes train, late ones test.
by: time
