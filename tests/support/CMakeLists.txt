add_library(lamina_test_support STATIC support.cpp)
lamina_configure_target(lamina_test_support)
target_include_directories(lamina_test_support PUBLIC ..)
target_link_libraries(lamina_test_support PUBLIC lamina::stack GTest::gmock rapidcheck)
