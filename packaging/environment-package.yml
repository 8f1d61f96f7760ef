# What scripts/package adds to environment.yml.
# The packages hold only VTK's core filters, which need nothing more. Those of 9.7 would add 40 MiB, and these add 10.
without_dependencies: vtk-base=9.2.6=osmesa_py312*
dependencies:
  # The oldest glibc that the packages run on.
  - sysroot_linux-64=2.28
  - auditwheel>=6
  - patchelf>=0.19
  - pyelftools
