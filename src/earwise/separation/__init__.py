"""Separating the sources of a mixture, by sparseness and by the filtering of the head."""
