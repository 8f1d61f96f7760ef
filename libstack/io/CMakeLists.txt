lamina_add_library(io
  src/catalog.cpp
  src/discovery.cpp
  src/files/file_version.cpp
  src/files/inflater.cpp
  src/files/input_file.cpp
  src/files/listing.cpp
  src/files/seekable_inflater.cpp
  src/files/zip_archive.cpp
  src/files/zip_member.cpp
  src/hounsfield.cpp
  src/samples.cpp
  src/series.cpp
  src/strings.cpp
  src/volumes/block_reader.cpp
  src/volumes/data_files.cpp
  src/volumes/metaimage.cpp
  src/volumes/nifti.cpp
  src/volumes/nifti_fields.cpp
  src/volumes/nifti_labels.cpp
  src/volumes/nrrd.cpp
  src/volumes/nrrd_axes.cpp
  src/volumes/nrrd_segments.cpp
  src/volumes/raw.cpp
  src/volumes/reordered_voxels.cpp
  src/volumes/text_header.cpp
  src/volumes/text_voxels.cpp
  src/volumes/volume_file.cpp
  src/volumes/voxel_block.cpp
  src/volumes/vtk_legacy.cpp
  src/writing/grid_volume.cpp
  src/writing/gzip_writer.cpp
  src/writing/headers.cpp
  src/writing/npy_array.cpp
  src/writing/save.cpp
  src/writing/tiff_header.cpp)
target_link_libraries(lamina_io PUBLIC lamina::stack
  PRIVATE "${LAMINA_ISAL_LIBRARY}" ZLIB::ZLIB "${LAMINA_ZIP_LIBRARY}"
          $<BUILD_INTERFACE:fmt::fmt-header-only>)

# Each of these adds its sources, and the libraries that only it needs.
include(src/dicom/sources.cmake)
include(src/pictures/sources.cmake)
include(src/web/sources.cmake)
include(src/labels/sources.cmake)
