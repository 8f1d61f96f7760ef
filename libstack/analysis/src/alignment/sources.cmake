# A library of its own, so that statistics need no ITK.
lamina_add_library(alignment
  src/alignment/align.cpp
  src/alignment/moved.cpp)
target_include_directories(lamina_alignment PRIVATE "${PROJECT_SOURCE_DIR}/render/src")
target_link_libraries(lamina_alignment PUBLIC lamina::render)
