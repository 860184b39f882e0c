"""Plain scripts for the breadth cases. They share no code with mxdask.

Each function readies its data, which is not timed, and returns the call that is. It returns None
where its method is known to be far from the best, so that the run stays short.
"""
