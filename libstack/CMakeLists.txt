lamina_add_library(stack
  src/change_log.cpp
  src/checks.cpp
  src/device_voxels.cpp
  src/edit.cpp
  src/image_tracker.cpp
  src/label_maps.cpp
  src/label_runs.cpp
  src/metadata.cpp
  src/npy.cpp
  src/placement.cpp
  src/printable.cpp
  src/pyramid.cpp
  src/snapshot.cpp
  src/stack.cpp
  src/stack_state.cpp
  src/system/child_process.cpp
  src/system/cores.cpp
  src/system/forks.cpp
  src/system/output_file.cpp
  src/system/spawn.c
  src/system/workers.cpp
  src/text.cpp
  src/version.cpp
  src/voxel.cpp)
target_link_libraries(lamina_stack PUBLIC Threads::Threads PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
set_source_files_properties(src/version.cpp PROPERTIES COMPILE_DEFINITIONS "LAMINA_VERSION=\"${PROJECT_VERSION}\"")
set_source_files_properties(src/system/spawn.c PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
