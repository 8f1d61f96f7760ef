find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)

# What lamina and lamina-bench share.
add_library(lamina_program STATIC input.cpp input_flags.cpp machine.cpp program.cpp progress_bar.cpp)
lamina_configure_target(lamina_program)
target_include_directories(lamina_program PUBLIC .)
target_link_libraries(lamina_program PUBLIC lamina::io lamina::phantom lamina::session lamina::upload CLI11::CLI11 fmt::fmt)

add_executable(lamina
  command_line.cpp
  convert.cpp
  doctor.cpp
  doubts.cpp
  explain.cpp
  info.cpp
  layers.cpp
  render.cpp
  render_output.cpp
  scene_builder.cpp
  scene_flags.cpp)
lamina_configure_target(lamina)
target_link_libraries(lamina PRIVATE lamina_program lamina::render lamina::export nlohmann_json::nlohmann_json)
if(LAMINA_HAS_VIEWER)
  target_sources(lamina PRIVATE view.cpp)
  target_link_libraries(lamina PRIVATE lamina::viewer)
else()
  target_sources(lamina PRIVATE no_view.cpp)
endif()
if(LAMINA_INSTALL)
  install(TARGETS lamina)
endif()
