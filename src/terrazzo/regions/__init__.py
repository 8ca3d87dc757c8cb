"""Components, adjacency and statistics: geometry, without feature space."""
