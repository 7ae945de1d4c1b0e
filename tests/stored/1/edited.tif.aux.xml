<PAMDataset>
  <PAMRasterBand band="1">
    <CategoryNames>
      <Category />
      <Category>=Eau &amp; &lt;b&gt;</Category>
      <Category>Dense vegetation 1</Category>
      <Category>Sparse vegetation</Category>
      <Category>Forêt</Category>
      <Category />
      <Category>Dense vegetation 3</Category>
      <Category>Dense vegetation 4</Category>
    </CategoryNames>
    <GDALRasterAttributeTable tableType="thematic">
      <FieldDefn index="0">
        <Name>value</Name>
        <Type>0</Type>
        <Usage>5</Usage>
      </FieldDefn>
      <FieldDefn index="1">
        <Name>name</Name>
        <Type>2</Type>
        <Usage>2</Usage>
      </FieldDefn>
      <FieldDefn index="2">
        <Name>color</Name>
        <Type>2</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="3">
        <Name>pixels</Name>
        <Type>1</Type>
        <Usage>1</Usage>
      </FieldDefn>
      <FieldDefn index="4">
        <Name>percent</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="5">
        <Name>area_ha</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="6">
        <Name>red</Name>
        <Type>0</Type>
        <Usage>6</Usage>
      </FieldDefn>
      <FieldDefn index="7">
        <Name>green</Name>
        <Type>0</Type>
        <Usage>7</Usage>
      </FieldDefn>
      <FieldDefn index="8">
        <Name>blue</Name>
        <Type>0</Type>
        <Usage>8</Usage>
      </FieldDefn>
      <FieldDefn index="9">
        <Name>alpha</Name>
        <Type>0</Type>
        <Usage>9</Usage>
      </FieldDefn>
      <Row index="0">
        <F>1</F>
        <F>=Eau &amp; &lt;b&gt;</F>
        <F>#0000ff</F>
        <F>421</F>
        <F>5.481770833</F>
        <F>4.213050234</F>
        <F>0</F>
        <F>0</F>
        <F>255</F>
        <F>255</F>
      </Row>
      <Row index="1">
        <F>2</F>
        <F>Dense vegetation 1</F>
        <F>#16442e</F>
        <F>2193</F>
        <F>28.5546875</F>
        <F>21.94588875</F>
        <F>22</F>
        <F>68</F>
        <F>46</F>
        <F>255</F>
      </Row>
      <Row index="2">
        <F>3</F>
        <F>Sparse vegetation</F>
        <F>#d9f58e</F>
        <F>617</F>
        <F>8.033854167</F>
        <F>6.174470296</F>
        <F>217</F>
        <F>245</F>
        <F>142</F>
        <F>255</F>
      </Row>
      <Row index="3">
        <F>4</F>
        <F>Forêt</F>
        <F>#006400</F>
        <F>3603</F>
        <F>46.9140625</F>
        <F>36.0561045</F>
        <F>0</F>
        <F>100</F>
        <F>0</F>
        <F>255</F>
      </Row>
      <Row index="4">
        <F>6</F>
        <F>Dense vegetation 3</F>
        <F>#6ba72a</F>
        <F>634</F>
        <F>8.255208333</F>
        <F>6.344593464</F>
        <F>107</F>
        <F>167</F>
        <F>42</F>
        <F>255</F>
      </Row>
      <Row index="5">
        <F>7</F>
        <F>Dense vegetation 4</F>
        <F>#5f8c6d</F>
        <F>212</F>
        <F>2.760416667</F>
        <F>2.121535985</F>
        <F>95</F>
        <F>140</F>
        <F>109</F>
        <F>255</F>
      </Row>
    </GDALRasterAttributeTable>
  </PAMRasterBand>
</PAMDataset>