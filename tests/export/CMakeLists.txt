find_package(PNG REQUIRED)

lamina_add_tests(export output_file_test.cpp png_test.cpp)
target_link_libraries(export_tests PRIVATE lamina::export PNG::PNG)
