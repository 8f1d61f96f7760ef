lamina_add_tests(phantom description_test.cpp phantom_test.cpp)
target_link_libraries(phantom_tests PRIVATE lamina::phantom)
target_include_directories(phantom_tests PRIVATE "${PROJECT_SOURCE_DIR}/libstack/phantom/src")
