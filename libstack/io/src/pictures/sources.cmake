target_sources(lamina_io PRIVATE
  src/pictures/bmp.cpp
  src/pictures/file_names.cpp
  src/pictures/jpeg.cpp
  src/pictures/palette_labels.cpp
  src/pictures/picture.cpp
  src/pictures/picture_grouping.cpp
  src/pictures/png.cpp
  src/pictures/tiff/description_values.cpp
  src/pictures/tiff/imagej_channels.cpp
  src/pictures/tiff/ome_files.cpp
  src/pictures/tiff/ome_planes.cpp
  src/pictures/tiff/ome_tiff.cpp
  src/pictures/tiff/ome_xml.cpp
  src/pictures/tiff/tiff.cpp
  src/pictures/tiff/tiff_file.cpp
  src/pictures/tiff/tiff_handle.cpp
  src/pictures/tiff/tiff_metadata.cpp
  src/pictures/tiff/tiff_pixels.cpp
  src/pictures/tiff/tiff_volume.cpp)
target_link_libraries(lamina_io PRIVATE JPEG::JPEG PNG::PNG pugixml::pugixml TIFF::TIFF "${LAMINA_DEFLATE_LIBRARY}")
