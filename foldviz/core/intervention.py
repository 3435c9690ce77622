"""What to change in a layer, as plain data."""

AXIS, RAW, MAGNITUDE, ANGLE, RADIUS, POINT = "axis", "raw", "magnitude", "angle", "radius", "point"
