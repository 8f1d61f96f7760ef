find_program(LAMINA_FFMPEG ffmpeg)
find_program(LAMINA_MPIRUN mpirun)

add_library(signal_in_write MODULE signal_in_write.cpp)
lamina_configure_target(signal_in_write)

lamina_add_tests(cli
  analysis_test.cpp batch_test.cpp faults_test.cpp info_test.cpp input_test.cpp inputs_kept_test.cpp labels_test.cpp
  large_volumes_test.cpp layers_test.cpp program.cpp render_features_test.cpp render_test.cpp resample_test.cpp
  session_test.cpp usage_test.cpp volumes_test.cpp writers_test.cpp)
target_compile_definitions(cli_tests PRIVATE "LAMINA_FFMPEG=\"${LAMINA_FFMPEG}\"" "LAMINA_MPIRUN=\"${LAMINA_MPIRUN}\""
  "LAMINA_HAS_ALIGNMENT=$<BOOL:${LAMINA_HAS_ALIGNMENT}>" "LAMINA_HAS_SURFACES=$<BOOL:${LAMINA_HAS_SURFACES}>"
  "LAMINA_SIGNAL_IN_WRITE=\"$<TARGET_FILE:signal_in_write>\"")
target_link_libraries(cli_tests PRIVATE
  lamina_gpu_double lamina_test_files nlohmann_json::nlohmann_json PNG::PNG)
add_dependencies(cli_tests lamina signal_in_write)
if(TARGET lamina-mpi)
  add_dependencies(cli_tests lamina-mpi)
endif()
if(TARGET lamina-bench)
  target_sources(cli_tests PRIVATE bench_output_test.cpp bench_test.cpp itk_test.cpp vtk_test.cpp)
  target_link_libraries(cli_tests PRIVATE lamina_bench_output lamina_peers)
  add_dependencies(cli_tests lamina-bench)
endif()
