# A new view: the last camera tests, the others train, and views are taken singly.
by: view
held_out: last
