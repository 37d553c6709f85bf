"""Learn how to correct predicted distributions from held-out rows.

`outputs` finds where each held-out value fell in its distribution, and `knots` turns those places
into a map. It may import the distributions and `_data`.
"""
