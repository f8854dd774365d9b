# The first, third, fifth, ... person train, and the others test.
by: person
held_out: even
