add_executable(test_decoder decoder_main.cpp)
lamina_configure_target(test_decoder)
target_link_libraries(test_decoder PRIVATE lamina::io)

target_sources(io_tests PRIVATE
  attributes_test.cpp
  codecs_test.cpp
  geometry_test.cpp
  kinds_test.cpp
  pixels_test.cpp
  refusal_test.cpp
  repeats_test.cpp
  suv_test.cpp
  values_test.cpp)
set_source_files_properties(codecs_test.cpp TARGET_DIRECTORY io_tests PROPERTIES
  COMPILE_DEFINITIONS "LAMINA_TEST_DECODER=\"$<TARGET_FILE:test_decoder>\"")
add_dependencies(io_tests test_decoder)
