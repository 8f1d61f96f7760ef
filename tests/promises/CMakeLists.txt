# What release 1.0 promises. Nothing under 1.0/ may be edited: a later release adds a folder of its own.
if(NOT LAMINA_HAS_VIEWER)
  return()
endif()

add_executable(promised_cpp_client 1.0/client.cpp)
target_link_libraries(promised_cpp_client PRIVATE lamina::export lamina::io lamina::render lamina::viewer)
add_executable(promised_c_client 1.0/client.c)
target_link_libraries(promised_c_client PRIVATE lamina::c)
foreach(client promised_cpp_client promised_c_client)
  lamina_configure_target(${client})
  target_compile_options(${client} PRIVATE -O0)
endforeach()

lamina_add_pytest(Promises.OfEveryRelease promises test_promises.py)
