# rattler-build build --recipe packaging/conda -c conda-forge
package:
  name: lamina
  version: 1.1.0

source:
  path: ../..

build:
  script:
    env:
      # For npm behind a proxy that has its own certificate.
      NODE_EXTRA_CA_CERTS: ${{ env.get("NODE_EXTRA_CA_CERTS", default="") }}
    content:
      # The compiler's own list has fifteen GPUs, some of them too old for Lamina.
      - unset CUDAARCHS
      # Surfaces and alignment link VTK's and ITK's libraries by name. Their CMake packages would need much more.
      - cmake -B build -G Ninja $CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON -DLAMINA_BUILD_BENCH=ON
        -DLAMINA_BUILD_VIEWER=ON -DLAMINA_CUDA=ON -DLAMINA_SURFACES=ON -DCMAKE_DISABLE_FIND_PACKAGE_VTK=ON
        -DLAMINA_ALIGNMENT=ON -DCMAKE_DISABLE_FIND_PACKAGE_ITK=ON
        -DLAMINA_INSTALL_CXX=OFF "-DLAMINA_FONT=$PREFIX/fonts/DejaVuSans.ttf"
      - cmake --build build --parallel "$CPU_COUNT"
      - cmake --install build
      - cp -r adapters/python/lamina adapters/python/lamina_jupyter.py "$SP_DIR"
      - mkdir -p "$PREFIX/etc" && cp -r adapters/python/jupyter "$PREFIX/etc"
      - ln -sr "$PREFIX/lib/liblamina.so" "$SP_DIR/lamina"

requirements:
  build:
    - cmake >=3.25
    - ninja
    - nodejs
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - ${{ compiler('cuda') }}
    - ${{ stdlib('c') }}
  host:
    - blosc
    - charls
    - cli11
    - dlpack
    - fmt
    - font-ttf-dejavu-sans-mono
    - freetype
    - gdcm >=3
    - isa-l
    - libboost-headers
    - libcurl >=7.85
    - libdeflate
    - libhwy
    - libiconv
    - libitk-devel >=5.2,<6
    - libjpeg-turbo
    - libpng
    - libtiff >=4.5
    - libzip
    - nlohmann_json >=3.11
    - openjpeg >=2.5
    - pugixml
    - python
    - vtk-base >=9.1
    - zlib
    - zstd
  run:
    - ${{ pin_compatible('gdcm', upper_bound='x.x') }}
    - ${{ pin_compatible('libitk', upper_bound='x.x') }}
    - numpy >=1.20
    - python
  ignore_run_exports:
    # The CUDA runtime is linked statically, so the package suits an environment with any release of CUDA.
    by_name: [cuda-version]

tests:
  - script:
      - lamina render phantom -o phantom.png --size 64x64
      - python -c "import lamina; lamina.render(lamina.phantom(), size=(64, 64))"

about:
  summary: Uploads and ray-casts stacks of CT, MR and microscope slices
  license: MIT
  license_file: LICENSE
