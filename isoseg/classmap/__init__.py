"""Class maps on disk: the GeoTIFF, its legend, styles and areas."""
