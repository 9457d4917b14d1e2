"""The log of who changed what. It watches requests and commands from outside, so none can forget to write to it."""
