# A library of its own, so that statistics need no ITK.
lamina_add_library(alignment
  src/alignment/align.cpp
  src/alignment/levels.cpp
  src/alignment/moved.cpp
  src/alignment/optimizer.cpp
  src/alignment/samples.cpp
  src/alignment/search.cpp)
target_link_libraries(lamina_alignment PUBLIC lamina::render)
if(LAMINA_HAS_ALIGNMENT)
  target_sources(lamina_alignment PRIVATE src/alignment/itk_metric.cpp)
  set_source_files_properties(src/alignment/itk_metric.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
    COMPILE_OPTIONS "-include${PROJECT_SOURCE_DIR}/adapters/itk/itk_compiler.hpp")
  target_include_directories(lamina_alignment SYSTEM PRIVATE ${LAMINA_ITK_INCLUDE_DIRS})
  target_link_libraries(lamina_alignment PRIVATE ${LAMINA_ITK_LIBRARIES})
else()
  target_sources(lamina_alignment PRIVATE src/alignment/no_metric.cpp)
endif()
