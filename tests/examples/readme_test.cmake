# Fails unless each statement of the README's first C++ block is in the example that the tests compile and run.
file(READ "${ROOT}/README.md" readme)
file(READ "${ROOT}/examples/borrow_slices.cpp" example)
if(NOT readme MATCHES "```cpp\n([^`]+)```")
  message(FATAL_ERROR "README.md has no C++ example")
endif()
# Without its comments and line breaks, the block is a CMake list of statements.
string(REGEX REPLACE " *(//[^\n]*)?\n" "" statements "${CMAKE_MATCH_1}")
foreach(statement ${statements})
  string(FIND "${example}" "${statement};" position)
  if(position EQUAL -1)
    message(FATAL_ERROR "examples/borrow_slices.cpp lacks the README's line: ${statement}")
  endif()
endforeach()
