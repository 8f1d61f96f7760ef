find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

add_executable(lamina-bench
  command_line.cpp
  render_bench.cpp
  timing.cpp
  upload_bench.cpp
  upload_output.cpp
  workload.cpp)
lamina_configure_target(lamina-bench)
target_link_libraries(lamina-bench PRIVATE lamina_program lamina::render lamina::export nlohmann_json::nlohmann_json)
lamina_add_kernels(lamina-bench cuda_peers.cpp)
if(NOT LAMINA_HAS_CUDA)
  target_sources(lamina-bench PRIVATE no_peers.cpp)
endif()
