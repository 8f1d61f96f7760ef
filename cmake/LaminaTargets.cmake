# The settings that all of Lamina's targets share.

function(lamina_configure_target target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # GCC 12 reports members left out of a designated initialiser, which is how options are meant to be written.
  set(cxx_flags -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  # CMake 3.25.1 does not know nvcc's flag for C++20.
  set(cuda_flags -std=c++20 --expt-relaxed-constexpr)
  # Each program has its own copy of the kernels, so this keeps the packages small.
  list(APPEND cuda_flags --compress-mode=size -Xfatbin=-compress-all)
  # For compute-sanitizer's reports. It doubles the kernels' size.
  if(LAMINA_BUILD_TESTS)
    list(APPEND cuda_flags -lineinfo)
  endif()
  if(LAMINA_WERROR)
    list(APPEND cxx_flags -Werror)
    list(APPEND cuda_flags -Werror=all-warnings)
  endif()
  if(LAMINA_SANITIZE)
    list(APPEND cxx_flags -fsanitize=${LAMINA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    target_link_options(${target} PUBLIC -fsanitize=${LAMINA_SANITIZE})
  endif()
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:C,CXX>:${cxx_flags}>" "$<$<COMPILE_LANGUAGE:CUDA>:${cuda_flags}>")
endfunction()

set(LAMINA_PACKAGE_DIR "${CMAKE_INSTALL_LIBDIR}/cmake/lamina")

# lamina_install_library(NAME) makes lamina::NAME, with this folder's include/, a component of the package.
function(lamina_install_library name)
  target_include_directories(lamina_${name} INTERFACE "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
  if(NOT LAMINA_INSTALL OR NOT (LAMINA_INSTALL_CXX OR name MATCHES "^(c|bridge)$"))
    return()
  endif()
  set_property(GLOBAL APPEND PROPERTY LAMINA_COMPONENTS ${name})
  set_target_properties(lamina_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS lamina_${name} EXPORT lamina-${name} INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  install(EXPORT lamina-${name} NAMESPACE lamina:: DESTINATION "${LAMINA_PACKAGE_DIR}")
  # Of the private headers, only those that public ones include.
  install(DIRECTORY include/ TYPE INCLUDE PATTERN detail EXCLUDE)
  if(name STREQUAL stack)
    install(FILES include/lamina/detail/host_device.hpp include/lamina/detail/image_tracker.hpp
      include/lamina/detail/slice_search.hpp include/lamina/detail/text.hpp
      DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/lamina/detail")
  endif()
endfunction()

# lamina_add_library(NAME SOURCE...) makes lamina::NAME from this folder's include/ and src/.
function(lamina_add_library name)
  add_library(lamina_${name} STATIC ${ARGN})
  add_library(lamina::${name} ALIAS lamina_${name})
  target_include_directories(lamina_${name} PRIVATE include src)
  lamina_configure_target(lamina_${name})
  lamina_install_library(${name})
endfunction()

# lamina_embed(TARGET FILE) compiles a text file in: `#include "NAME.inc"` is then its content as a string literal.
function(lamina_embed target path)
  get_filename_component(name "${path}" NAME)
  file(READ "${path}" content)
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc"
    CONTENT "R\"embedded(@content@)embedded\"\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${path}")
  target_include_directories(${target} PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/embedded")
endfunction()

# lamina_add_kernels(TARGET SOURCE...) adds sources that only a build with CUDA has.
function(lamina_add_kernels target)
  if(LAMINA_HAS_CUDA)
    target_sources(${target} PRIVATE ${ARGN})
    # Each file of kernels takes long, and some set macros of their own.
    set(kernel_files ${ARGN})
    list(FILTER kernel_files INCLUDE REGEX "[.]cu$")
    set_property(SOURCE ${kernel_files} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
    target_compile_definitions(${target} PRIVATE LAMINA_HAS_CUDA)
    # The installed package defines lamina::cudart, so that its user needs no toolkit.
    target_link_libraries(${target} PRIVATE $<BUILD_INTERFACE:CUDA::cudart_static> $<INSTALL_INTERFACE:lamina::cudart>)
  endif()
endfunction()
