lamina_add_tests(export figure_test.cpp pictures_test.cpp png_test.cpp)
target_link_libraries(export_tests PRIVATE lamina::export JPEG::JPEG PNG::PNG)
