"""The interactive report: one HTML file that needs no network."""
