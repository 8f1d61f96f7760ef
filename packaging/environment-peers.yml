# The programs that Lamina's OME-Zarr and TIFF are compared with. Debian's zarr is too old for OME-Zarr 0.5.
# And JupyterLab for the viewer's tests, which Debian 12 lacks.
dependencies:
  - ipykernel
  - jupyterlab>=4
  - pytest
  - tifffile
  - zarr>=3
