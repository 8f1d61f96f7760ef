# Also a project by itself, which uses Lamina as yours would: cmake -S examples -B build-examples
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  cmake_minimum_required(VERSION 3.25)
  project(lamina_examples LANGUAGES CXX)
  set(LAMINA_CORE_ONLY ON)
  add_subdirectory(.. lamina)
endif()

add_executable(borrow_slices borrow_slices.cpp)
target_link_libraries(borrow_slices PRIVATE lamina::render)
