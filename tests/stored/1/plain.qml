<qgis version="3.30.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1">
      <colorPalette>
        <paletteEntry value="1" label="Dense vegetation 1" color="#16442e" alpha="255" />
        <paletteEntry value="2" label="Sparse vegetation 1" color="#abc199" alpha="255" />
        <paletteEntry value="3" label="Sparse vegetation 2" color="#dbf2a9" alpha="255" />
        <paletteEntry value="4" label="Dense vegetation 2" color="#4e864c" alpha="255" />
        <paletteEntry value="5" label="Dense vegetation 3" color="#17bb6d" alpha="255" />
      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>