# All that building Lamina needs, with no root: micromamba create -f environment.yml
# scripts/run makes this environment by itself where apt cannot serve.
name: lamina
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cmake>=3.25
  - ninja
  - cxx-compiler
  # A program that is built with CUDA 12 also runs on the drivers for 13, but not the reverse.
  - cuda-version=12.9
  - cuda-nvcc
  - nodejs
  - numpy>=1.20
  - pip
  - blosc
  - charls
  - cli11
  - dlpack
  - fmt
  - font-ttf-dejavu-sans-mono
  - freetype
  - gdcm>=3
  - isa-l
  - libboost-headers
  - libcurl>=7.85
  - libdeflate
  - libhwy
  - libitk-devel>=5.2,<6
  - libjpeg-turbo
  - libpng
  - libtiff>=4.5
  - libzip
  - nlohmann_json>=3.11
  - openjpeg>=2.5
  - pugixml
  - vtk-base>=9.1
  - zlib
  - zstd
