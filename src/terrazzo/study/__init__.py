"""The comparison of Song, Valero and Nieves (2014): every feature by every method, scored by SIM."""
