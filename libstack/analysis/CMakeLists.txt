lamina_add_library(analysis
  src/curves/curve.cpp
  src/curves/straighten.cpp
  src/grid_boxes.cpp
  src/regions/growth.cpp
  src/regions/region.cpp
  src/regions/region_mask.cpp
  src/regions/stroke.cpp
  src/statistics/agreement.cpp
  src/statistics/nearest_points.cpp
  src/statistics/peak.cpp
  src/statistics/region_values.cpp
  src/statistics/shape.cpp
  src/statistics/statistics.cpp
  src/statistics/tables.cpp)
target_link_libraries(lamina_analysis PUBLIC lamina::upload
  PRIVATE $<BUILD_INTERFACE:fmt::fmt-header-only> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# A library of its own, so that statistics need no VTK.
lamina_add_library(surfaces
  src/surfaces/gltf.cpp
  src/surfaces/mesh_files.cpp
  src/surfaces/mesh_geometry.cpp
  src/surfaces/padded_box.cpp
  src/surfaces/surfaces.cpp)
target_link_libraries(lamina_surfaces PUBLIC lamina::stack PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
if(LAMINA_HAS_SURFACES)
  target_sources(lamina_surfaces PRIVATE src/surfaces/vtk_filters.cpp)
  target_include_directories(lamina_surfaces SYSTEM PRIVATE "${LAMINA_VTK_INCLUDE_DIR}")
  target_link_libraries(lamina_surfaces PRIVATE ${LAMINA_VTK_LIBRARIES})
else()
  target_sources(lamina_surfaces PRIVATE src/surfaces/no_filters.cpp)
endif()

include(src/alignment/sources.cmake)
