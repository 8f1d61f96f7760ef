set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)

add_executable(lamina-mpi main.cpp)
lamina_configure_target(lamina-mpi)
target_link_libraries(lamina-mpi PRIVATE lamina_commands MPI::MPI_CXX)
if(LAMINA_INSTALL)
  # Not by default, and so not in the Debian package, which would then need MPI.
  install(TARGETS lamina-mpi COMPONENT mpi EXCLUDE_FROM_ALL)
endif()
