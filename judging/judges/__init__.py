"""A judge: its settings and versions, what it is asked, how it is called and how its reply is read."""
