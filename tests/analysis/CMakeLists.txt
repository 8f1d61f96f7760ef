lamina_add_tests(analysis curve_test.cpp region_test.cpp)
target_link_libraries(analysis_tests PRIVATE lamina::analysis)
