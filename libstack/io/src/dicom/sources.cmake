# Each includes another build of libjpeg.
set(libjpeg_sources src/dicom/codecs/jpeg_12.cpp src/dicom/codecs/jpeg_8.cpp src/dicom/codecs/lossless_jpeg.cpp)
set_source_files_properties(${libjpeg_sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

target_sources(lamina_io PRIVATE
  ${libjpeg_sources}
  src/dicom/attributes/attribute_list.cpp
  src/dicom/attributes/series_attributes.cpp
  src/dicom/attributes/value_text.cpp
  src/dicom/codecs/codestream.cpp
  src/dicom/codecs/decoder.cpp
  src/dicom/codecs/jpeg_2000.cpp
  src/dicom/codecs/jpeg_ls.cpp
  src/dicom/codecs/rle.cpp
  src/dicom/file.cpp
  src/dicom/images.cpp
  src/dicom/mosaic.cpp
  src/dicom/parsing/attributes.cpp
  src/dicom/parsing/character_sets.cpp
  src/dicom/parsing/element_reader.cpp
  src/dicom/parsing/file_layout.cpp
  src/dicom/pixels/colors.cpp
  src/dicom/pixels/decay_times.cpp
  src/dicom/pixels/pet.cpp
  src/dicom/pixels/pixel_layout.cpp
  src/dicom/pixels/pixel_reader.cpp
  src/dicom/pixels/stored_values.cpp
  src/dicom/pixels/value_mapping.cpp
  src/dicom/plane_geometry.cpp
  src/dicom/series/grouping.cpp
  src/dicom/series/loading.cpp
  src/dicom/series/missing_files.cpp
  src/dicom/series/segmentation.cpp
  src/dicom/series/slice_locations.cpp
  src/dicom/series/volume.cpp
  src/dicom/series/volume_splitting.cpp)
include(src/dicom/parsing/dictionary.cmake)
target_include_directories(lamina_io SYSTEM BEFORE PRIVATE "${LAMINA_GDCM_INCLUDE_DIR}" "${LAMINA_OPENJPEG_INCLUDE_DIR}")
target_link_libraries(lamina_io PRIVATE
  "${LAMINA_JPEG12_LIBRARY}" "${LAMINA_JPEG16_LIBRARY}" JPEG::JPEG "${LAMINA_CHARLS_LIBRARY}" "${LAMINA_OPENJPEG_LIBRARY}"
  Iconv::Iconv)
