<PAMDataset>
  <PAMRasterBand band="1">
    <CategoryNames>
      <Category />
      <Category>Dense vegetation 1</Category>
      <Category>Sparse vegetation 1</Category>
      <Category>Sparse vegetation 2</Category>
      <Category>Dense vegetation 2</Category>
      <Category>Dense vegetation 3</Category>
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
        <Name>B02_mean</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="7">
        <Name>B02_std</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="8">
        <Name>B03_mean</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="9">
        <Name>B03_std</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="10">
        <Name>B04_mean</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="11">
        <Name>B04_std</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="12">
        <Name>B08_mean</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="13">
        <Name>B08_std</Name>
        <Type>1</Type>
        <Usage>0</Usage>
      </FieldDefn>
      <FieldDefn index="14">
        <Name>red</Name>
        <Type>0</Type>
        <Usage>6</Usage>
      </FieldDefn>
      <FieldDefn index="15">
        <Name>green</Name>
        <Type>0</Type>
        <Usage>7</Usage>
      </FieldDefn>
      <FieldDefn index="16">
        <Name>blue</Name>
        <Type>0</Type>
        <Usage>8</Usage>
      </FieldDefn>
      <FieldDefn index="17">
        <Name>alpha</Name>
        <Type>0</Type>
        <Usage>9</Usage>
      </FieldDefn>
      <Row index="0">
        <F>1</F>
        <F>Dense vegetation 1</F>
        <F>#16442e</F>
        <F>2536</F>
        <F>33.02083333</F>
        <F>25.37837386</F>
        <F>1007.652208</F>
        <F>43.66033962</F>
        <F>729.9842271</F>
        <F>57.96257961</F>
        <F>539.8564669</F>
        <F>89.95842396</F>
        <F>1481.207413</F>
        <F>463.2580798</F>
        <F>22</F>
        <F>68</F>
        <F>46</F>
        <F>255</F>
      </Row>
      <Row index="1">
        <F>2</F>
        <F>Sparse vegetation 1</F>
        <F>#abc199</F>
        <F>939</F>
        <F>12.2265625</F>
        <F>9.396803254</F>
        <F>1183.654952</F>
        <F>32.84338874</F>
        <F>1013.121406</F>
        <F>62.19984077</F>
        <F>954.1640043</F>
        <F>91.31572133</F>
        <F>2154.932907</F>
        <F>295.6671573</F>
        <F>171</F>
        <F>193</F>
        <F>153</F>
        <F>255</F>
      </Row>
      <Row index="2">
        <F>3</F>
        <F>Sparse vegetation 2</F>
        <F>#dbf2a9</F>
        <F>1552</F>
        <F>20.20833333</F>
        <F>15.53124457</F>
        <F>1295.752577</F>
        <F>31.09441672</F>
        <F>1130.820232</F>
        <F>43.12404821</F>
        <F>1188.222938</F>
        <F>65.59101287</F>
        <F>2122.60116</F>
        <F>195.3086015</F>
        <F>219</F>
        <F>242</F>
        <F>169</F>
        <F>255</F>
      </Row>
      <Row index="3">
        <F>4</F>
        <F>Dense vegetation 2</F>
        <F>#4e864c</F>
        <F>1945</F>
        <F>25.32552083</F>
        <F>19.46409194</F>
        <F>1078.813882</F>
        <F>24.21810308</F>
        <F>916.3161954</F>
        <F>30.73506108</F>
        <F>625.2005141</F>
        <F>53.62763071</F>
        <F>3329.89563</F>
        <F>304.4681163</F>
        <F>78</F>
        <F>134</F>
        <F>76</F>
        <F>255</F>
      </Row>
      <Row index="4">
        <F>5</F>
        <F>Dense vegetation 3</F>
        <F>#17bb6d</F>
        <F>708</F>
        <F>9.21875</F>
        <F>7.08512961</F>
        <F>1154.916667</F>
        <F>22.23234027</F>
        <F>1099.228814</F>
        <F>51.61270554</F>
        <F>809.6864407</F>
        <F>55.77925608</F>
        <F>3388.137006</F>
        <F>240.5621527</F>
        <F>23</F>
        <F>187</F>
        <F>109</F>
        <F>255</F>
      </Row>
    </GDALRasterAttributeTable>
  </PAMRasterBand>
</PAMDataset>