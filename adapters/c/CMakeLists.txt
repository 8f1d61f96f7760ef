# An object library, so that tests can link the C API with the fake GPU.
add_library(lamina_c_objects OBJECT
  src/arguments.cpp
  src/boundary.cpp
  src/buffer.cpp
  src/device.cpp
  src/download.cpp
  src/frame.cpp
  src/metadata.cpp
  src/render.cpp
  src/resample.cpp
  src/scene.cpp
  src/stack.cpp
  src/stop.cpp
  src/upload.cpp)
lamina_configure_target(lamina_c_objects)
target_include_directories(lamina_c_objects PUBLIC include src)
target_include_directories(lamina_c_objects SYSTEM PUBLIC "${LAMINA_DLPACK_INCLUDE_DIR}")
target_link_libraries(lamina_c_objects PUBLIC lamina::render lamina::phantom)
if(TARGET lamina::io)
  target_sources(lamina_c_objects PRIVATE src/alignment.cpp src/attributes.cpp src/channels.cpp src/curve.cpp
    src/figure.cpp src/files.cpp src/labels.cpp src/region.cpp src/statistics.cpp src/surfaces.cpp)
  target_link_libraries(lamina_c_objects PUBLIC lamina::alignment lamina::analysis lamina::export lamina::io lamina::surfaces)
else()
  target_sources(lamina_c_objects PRIVATE src/no_files.cpp)
endif()
if(TARGET lamina::viewer)
  target_sources(lamina_c_objects PRIVATE src/viewer.cpp)
  target_link_libraries(lamina_c_objects PUBLIC lamina::viewer)
else()
  target_sources(lamina_c_objects PRIVATE src/no_viewer.cpp)
endif()

# lamina_export_only_c(TARGET) links the C API into a shared library that exports only names like its own.
function(lamina_export_only_c target)
  set(map "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map")
  target_link_libraries(${target} PRIVATE lamina_c_objects)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${map}" "LINKER:--as-needed")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${map}")
endfunction()

add_library(lamina_c SHARED)
add_library(lamina::c ALIAS lamina_c)
lamina_export_only_c(lamina_c)
set_target_properties(lamina_c PROPERTIES OUTPUT_NAME lamina VERSION ${PROJECT_VERSION} SOVERSION 1)
lamina_install_library(c)
