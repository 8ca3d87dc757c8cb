"""What is particular to spectral images."""
