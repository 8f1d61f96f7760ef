# What each release promises. Nothing in a release's folder may be edited: a later release adds a folder of its own, as
# interface.py describes. 1.0-binary/ has the C headers of 1.0, which that release's folder lacks, and clients for them.
if(NOT LAMINA_HAS_VIEWER)
  return()
endif()

function(lamina_add_promised_client name source)
  add_executable(promised_${name} ${source})
  target_link_libraries(promised_${name} PRIVATE ${ARGN} m ${CMAKE_DL_LIBS})
  lamina_configure_target(promised_${name})
  target_compile_options(promised_${name} PRIVATE -O0)
endfunction()

# It sees only the release's own headers, in the folder include/ beside its source.
function(lamina_add_promised_binary name source library)
  lamina_add_promised_client(${name} ${source} $<LINK_ONLY:${library}>)
  cmake_path(GET source PARENT_PATH folder)
  target_include_directories(promised_${name} PRIVATE ${folder}/include)
endfunction()

lamina_add_promised_client(cpp_1.0 1.0/client.cpp lamina::export lamina::io lamina::render lamina::viewer)
lamina_add_promised_client(c_1.0 1.0/client.c lamina::c)
lamina_add_promised_binary(binary_1.0 1.0-binary/client.c lamina::c)
lamina_add_promised_binary(bridge_1.0 1.0-binary/bridge_client.c lamina::bridge)

lamina_add_promised_client(cpp_1.1 1.1/client.cpp
  lamina::alignment lamina::analysis lamina::export lamina::io lamina::render lamina::surfaces)
lamina_add_promised_client(c_1.1 1.1/client.c lamina::c)
lamina_add_promised_binary(binary_1.1 1.1/client.c lamina::c)

if(LAMINA_HAS_SURFACES AND LAMINA_HAS_ALIGNMENT)
  lamina_add_pytest(Promises.OfEveryRelease promises test_promises.py)
else()
  message(NOTICE "Lamina: only the promises of 1.0 are tested, as this build lacks surfaces or alignment")
  lamina_add_pytest(Promises.OfTheFirstRelease promises test_promises.py -k 1.0)
endif()
