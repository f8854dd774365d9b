# Leave one person out.
by: person
