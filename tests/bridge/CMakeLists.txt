include(ExternalProject)

ExternalProject_Add(crowded_caller
  SOURCE_DIR "${CMAKE_CURRENT_SOURCE_DIR}/caller"
  CMAKE_ARGS -DCMAKE_BUILD_TYPE=Release -DCMAKE_C_FLAGS=-m32 -DCMAKE_CXX_FLAGS=-m32 "-DLAMINA_WERROR=${LAMINA_WERROR}"
    "-DCALLER_FOLDER=$<TARGET_FILE_DIR:lamina>"
  BUILD_ALWAYS ON
  INSTALL_COMMAND "")

target_sources(cli_tests PRIVATE bridge_test.cpp)
target_link_libraries(cli_tests PRIVATE lamina::bridge lamina::render)
add_dependencies(cli_tests crowded_caller)
