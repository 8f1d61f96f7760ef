find_package(GDCM 3.0 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)
find_program(LAMINA_FFMPEG ffmpeg)

lamina_add_tests(cli
  ../io/dicom_writer.cpp ../io/fixture.cpp info_test.cpp program.cpp render_features_test.cpp render_test.cpp)
set_source_files_properties(render_features_test.cpp PROPERTIES COMPILE_DEFINITIONS "LAMINA_FFMPEG=\"${LAMINA_FFMPEG}\"")
target_include_directories(cli_tests SYSTEM PRIVATE ${GDCM_INCLUDE_DIRS})
target_link_libraries(cli_tests PRIVATE
  lamina::io lamina_gpu_double gdcmMSFF nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB)
add_dependencies(cli_tests lamina)
if(TARGET lamina-bench)
  target_sources(cli_tests PRIVATE bench_output_test.cpp bench_test.cpp vtk_test.cpp)
  target_link_libraries(cli_tests PRIVATE lamina_bench_output lamina_vtk_peer)
  add_dependencies(cli_tests lamina-bench)
endif()
