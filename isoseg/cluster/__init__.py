"""Arrays in, arrays out. Inside this package, points are (dimension, point) float32."""
