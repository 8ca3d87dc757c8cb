"""Clustering in feature and spatial domains: Matas and Kittler's Algorithm 2."""
