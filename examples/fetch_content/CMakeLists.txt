# Builds Lamina as a part of your own project: cmake -B build -DLAMINA_URL=...
cmake_minimum_required(VERSION 3.25)
project(draw_phantom LANGUAGES CXX)

set(LAMINA_CORE_ONLY ON)  # leave this out for lamina::io and lamina::export
include(FetchContent)
FetchContent_Declare(lamina GIT_REPOSITORY "${LAMINA_URL}" GIT_TAG main)
FetchContent_MakeAvailable(lamina)

add_executable(draw_phantom draw_phantom.cpp)
target_link_libraries(draw_phantom PRIVATE lamina::render lamina::phantom)
