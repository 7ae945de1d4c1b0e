#!/usr/bin/env bash
# GRASS r.neighbors, a 5 x 5 majority filter.  Usage: MAP OUTPUT
set -euo pipefail
MAP=$(realpath "$1") OUTPUT=$(realpath -m "$2")
export MAP OUTPUT
grass --tmp-location "$MAP" --exec bash -ec '
  r.external -o input="$MAP" output=classes --quiet
  g.region raster=classes
  r.neighbors input=classes output=mode method=mode size=5 nprocs="$(nproc)" --quiet
  r.out.gdal -c -f input=mode output="$OUTPUT" type=Byte nodata=0 \
    createopt=COMPRESS=DEFLATE,ZLEVEL=1,TILED=YES --overwrite --quiet'
