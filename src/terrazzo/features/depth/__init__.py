"""Range data: depth maps and organised point arrays."""
