find_package(GDCM 3.0 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

lamina_add_tests(cli ../io/dicom_writer.cpp ../io/fixture.cpp info_test.cpp program.cpp render_test.cpp)
target_include_directories(cli_tests SYSTEM PRIVATE ${GDCM_INCLUDE_DIRS})
target_link_libraries(cli_tests PRIVATE
  lamina::io lamina_gpu_double gdcmMSFF nlohmann_json::nlohmann_json PNG::PNG ZLIB::ZLIB)
add_dependencies(cli_tests lamina)
if(TARGET lamina-bench)
  target_sources(cli_tests PRIVATE bench_test.cpp)
  add_dependencies(cli_tests lamina-bench)
endif()
