find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# lamina_add_tests(NAME SOURCE...) makes the program NAME_tests, whose tests carry the label NAME.
function(lamina_add_tests name)
  add_executable(${name}_tests ${ARGN})
  lamina_configure_target(${name}_tests)
  target_link_libraries(${name}_tests PRIVATE lamina_test_support GTest::gmock_main)
  # Tests spend their time in the libraries, and compile several times faster without optimisation.
  target_compile_options(${name}_tests PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:-O0>")
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${name} TIMEOUT 300)
endfunction()

add_subdirectory(support)
add_subdirectory(gpu_double)
add_subdirectory(stack)
add_subdirectory(upload)
add_subdirectory(render)
add_subdirectory(examples)
if(NOT LAMINA_CORE_ONLY)
  add_subdirectory(io)
  add_subdirectory(phantom)
  add_subdirectory(export)
  add_subdirectory(cli)
endif()
