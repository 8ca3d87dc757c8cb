"""What readers and features agree on about optic flow."""

BAND_NAMES = ("flow_x", "flow_y")
UNKNOWN = 1e9  # Middlebury marks an unknown vector by a larger value
