target_sources(lamina_io PRIVATE
  src/zarr/array.cpp
  src/zarr/array_metadata.cpp
  src/zarr/chunk_cache.cpp
  src/zarr/codecs.cpp
  src/zarr/json_node.cpp
  src/zarr/ome_image.cpp
  src/zarr/ome_metadata.cpp
  src/zarr/ome_zarr.cpp
  src/zarr/store.cpp
  src/zarr/web_store.cpp)
target_link_libraries(lamina_io PRIVATE "${LAMINA_BLOSC_LIBRARY}" "${LAMINA_ZSTD_LIBRARY}")
