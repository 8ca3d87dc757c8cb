"""Histograms, modes and codebooks: feature space, without geometry."""
