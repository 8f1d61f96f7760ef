# A project of its own, as it is compiled with -m32.
cmake_minimum_required(VERSION 3.25)
project(crowded_caller LANGUAGES C CXX)

add_subdirectory(../../.. lamina)
add_executable(crowded_caller crowded_caller.cpp)
target_link_libraries(crowded_caller PRIVATE lamina::bridge lamina::stack)
# Static, so that it runs where there are no 32-bit libraries.
target_link_options(crowded_caller PRIVATE -static)
set_target_properties(crowded_caller PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CALLER_FOLDER}")
