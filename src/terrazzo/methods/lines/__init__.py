"""Straight lines: edge points vote in (rho, theta), and the image resolves the votes into chains."""
