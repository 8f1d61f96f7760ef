# What scripts/test adds to environment.yml.
dependencies:
  - ccache
  - clangxx
  - ffmpeg
  - git
  - gmock
  - gtest
  - libitk-devel>=5.2
  - nibabel
  - openmpi
  - pillow
  - pkg-config
  - rapidcheck
  - scipy
  # VTK's CMake package does not load without it.
  - vtk-io-ffmpeg
  - websocket-client
