# A separate library, so that `lamina render` reads saved sessions even in a build without the viewer.
lamina_add_library(session
  src/file_hasher.cpp
  src/json_fields.cpp
  src/pane_content.cpp
  src/pane_layers.cpp
  src/series_ids.cpp
  src/session.cpp
  src/structure_sets.cpp
  src/voxel_hashes.cpp)
target_link_libraries(lamina_session
  PUBLIC lamina::analysis lamina::io lamina::render $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
  PRIVATE lamina::alignment "${LAMINA_ISAL_LIBRARY}" "${LAMINA_ZIP_LIBRARY}")
# It spends its time in the libraries, and compiles twice as fast this way.
target_compile_options(lamina_session PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O1>")
