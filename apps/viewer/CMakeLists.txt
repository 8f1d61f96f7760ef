# Vite works on a copy of the page beside its packages, so that a build writes nothing to the source tree.
file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS page/*)
set(page_files "${LAMINA_NPM_FOLDER}/dist/viewer.js" "${LAMINA_NPM_FOLDER}/dist/viewer.css")
add_custom_command(OUTPUT ${page_files}
  COMMAND "${CMAKE_COMMAND}" -E rm -rf page
  COMMAND "${CMAKE_COMMAND}" -E copy_directory "${CMAKE_CURRENT_SOURCE_DIR}/page" page
  COMMAND node_modules/.bin/vite build page --outDir ../dist --emptyOutDir --logLevel warn
  WORKING_DIRECTORY "${LAMINA_NPM_FOLDER}"
  DEPENDS ${page_sources} "${LAMINA_NPM_FOLDER}/package-lock.json"
  COMMENT "Building the viewer's page")

lamina_add_library(viewer
  src/http/access_control.cpp
  src/http/page.cpp
  src/http/server.cpp
  src/requests/disc_polygon.cpp
  src/requests/dispatch.cpp
  src/requests/ellipse_statistics.cpp
  src/requests/figure_requests.cpp
  src/requests/geometry_requests.cpp
  src/requests/interpolator.cpp
  src/requests/isolines.cpp
  src/requests/label_requests.cpp
  src/requests/measure_requests.cpp
  src/requests/open_requests.cpp
  src/requests/region_requests.cpp
  src/requests/render_requests.cpp
  src/requests/series_requests.cpp
  src/requests/shown_point.cpp
  src/requests/work_requests.cpp
  src/storage/drop_folder.cpp
  src/storage/series_library.cpp
  src/storage/series_list.cpp
  src/storage/stack_cache.cpp
  src/storage/work_store.cpp
  src/viewer.cpp)
target_include_directories(lamina_viewer SYSTEM PRIVATE "${LAMINA_BOOST_INCLUDE_DIR}")
target_link_libraries(lamina_viewer PUBLIC lamina::io lamina::render
  PRIVATE lamina::alignment lamina::export lamina::session lamina::surfaces)
set_target_properties(lamina_viewer PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# It spends its time in the libraries, and compiles twice as fast this way.
target_compile_options(lamina_viewer PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O1>")
set_source_files_properties(src/http/page.cpp PROPERTIES
  COMPILE_DEFINITIONS "LAMINA_PAGE=\"${LAMINA_NPM_FOLDER}/dist\"" OBJECT_DEPENDS "${page_files}")
set_source_files_properties(src/http/server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
