<qgis version="3.30.0" styleCategories="Symbology">
  <pipe>
    <rasterrenderer type="paletted" band="1" opacity="1">
      <colorPalette>
        <paletteEntry value="1" label="=Eau &amp; &lt;b&gt;" color="#0000ff" alpha="255" />
        <paletteEntry value="2" label="Dense vegetation 1" color="#16442e" alpha="255" />
        <paletteEntry value="3" label="Sparse vegetation" color="#d9f58e" alpha="255" />
        <paletteEntry value="4" label="Forêt" color="#006400" alpha="255" />
        <paletteEntry value="6" label="Dense vegetation 3" color="#6ba72a" alpha="255" />
        <paletteEntry value="7" label="Dense vegetation 4" color="#5f8c6d" alpha="255" />
      </colorPalette>
    </rasterrenderer>
  </pipe>
</qgis>