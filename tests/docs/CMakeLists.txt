# The docs show every program.
if(TARGET lamina-bench AND TARGET lamina-mpi AND LAMINA_HAS_VIEWER AND LAMINA_HAS_ALIGNMENT)
  lamina_add_pytest(Docs.CommandsSnippetsAndLinks docs test_docs.py)
  set_property(TEST Docs.CommandsSnippetsAndLinks APPEND PROPERTY ENVIRONMENT
    "CC=${CMAKE_C_COMPILER}" "CXX=${CMAKE_CXX_COMPILER}")
endif()
