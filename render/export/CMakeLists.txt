find_package(PNG REQUIRED)

lamina_add_library(export src/output_file.cpp src/png.cpp)
target_link_libraries(lamina_export PUBLIC lamina::render PRIVATE PNG::PNG)
