"""The user's X, y and weights, read into one `Dataset`.

It knows containers and dtypes, and imports no other part: nothing of families or networks.
"""
