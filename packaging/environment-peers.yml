# The programs that Lamina's OME-Zarr and TIFF are compared with. Debian's zarr is too old for OME-Zarr 0.5.
dependencies:
  - pytest
  - tifffile
  - zarr>=3
