# What lamina and lamina-bench share.
add_library(lamina_program STATIC
  file_set.cpp machine.cpp mapped_files.cpp options/input.cpp options/input_flags.cpp options/parsing.cpp program.cpp
  terminal/messages.cpp terminal/progress_bar.cpp terminal/signals.cpp)
lamina_configure_target(lamina_program)
target_include_directories(lamina_program PUBLIC .)
target_link_libraries(lamina_program PUBLIC lamina::io lamina::phantom lamina::session lamina::upload CLI11::CLI11 fmt::fmt)

# What lamina and lamina-mpi share.
add_library(lamina_commands STATIC
  # These four include CLI11. Side by side, they share one unit of a unity build, which compiles it once.
  options/analysis_commands.cpp
  options/command_line.cpp
  options/drawing_commands.cpp
  options/shared_options.cpp
  batch/batch.cpp
  batch/batch_report.cpp
  batch/case_patterns.cpp
  batch/cohort.cpp
  batch/gallery.cpp
  batch/picture_check.cpp
  batch/series_loader.cpp
  batch/study_record.cpp
  commands/align.cpp
  commands/convert.cpp
  commands/doctor.cpp
  commands/explain.cpp
  commands/grow.cpp
  commands/info.cpp
  commands/labelled_scan.cpp
  commands/picture_renderer.cpp
  commands/render.cpp
  commands/render_job.cpp
  commands/render_output.cpp
  commands/sanity_checks.cpp
  commands/scan_statistics.cpp
  commands/stats.cpp
  commands/straighten.cpp
  commands/straightened_picture.cpp
  commands/surface.cpp
  commands/volume_output.cpp
  options/channel_flags.cpp
  options/figure_flags.cpp
  options/label_inputs.cpp
  options/layer_flags.cpp
  options/layers.cpp
  options/mesh_flags.cpp
  options/point_file.cpp
  options/points.cpp
  options/resample_flags.cpp
  options/scene_builder.cpp
  options/scene_flags.cpp
  options/session_inputs.cpp
  options/speed_flags.cpp
  options/volume_flags.cpp
  options/xray_flags.cpp)
lamina_configure_target(lamina_commands)
target_link_libraries(lamina_commands PUBLIC lamina_program lamina::render
  PRIVATE lamina::alignment lamina::analysis lamina::export lamina::surfaces nlohmann_json::nlohmann_json)
if(LAMINA_HAS_VIEWER)
  target_sources(lamina_commands PRIVATE commands/view.cpp)
  target_link_libraries(lamina_commands PRIVATE lamina::viewer)
else()
  target_sources(lamina_commands PRIVATE commands/no_view.cpp)
endif()
# These targets spend their run time in the libraries, and compile twice as fast at -O1.
foreach(target lamina_program lamina_commands)
  target_compile_options(${target} PRIVATE "$<$<NOT:$<CONFIG:Debug>>:-O1>")
endforeach()

add_executable(lamina main.cpp)
lamina_configure_target(lamina)
target_link_libraries(lamina PRIVATE lamina_commands lamina_bridge_helper)
if(LAMINA_INSTALL)
  install(TARGETS lamina)
endif()
