"""From a dataset's columns to the network's inputs, and which column each input came from.

It imports only `_data`.
"""
