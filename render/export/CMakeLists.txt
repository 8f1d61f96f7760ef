lamina_add_library(export
  src/annotations.cpp
  src/bitmap.cpp
  src/canvas.cpp
  src/color_scales.cpp
  src/contact_sheet.cpp
  src/ffmpeg.cpp
  src/figure.cpp
  src/figure_keys.cpp
  src/figure_movie.cpp
  src/figure_panels.cpp
  src/jpeg.cpp
  src/label_interpolation.cpp
  src/motion.cpp
  src/movie.cpp
  src/outlines.cpp
  src/picture.cpp
  src/png.cpp
  src/tiff.cpp)
target_link_libraries(lamina_export PUBLIC lamina::analysis lamina::render
  PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only> Freetype::Freetype JPEG::JPEG TIFF::TIFF ZLIB::ZLIB)
set_source_files_properties(src/canvas.cpp PROPERTIES
  COMPILE_DEFINITIONS "LAMINA_FONT=\"${LAMINA_FONT}\"" OBJECT_DEPENDS "${LAMINA_FONT}")
