# What mpils itself is built against: clusters run glibc 2.28. It is kept apart from environment.yml, whose compilers
# also build users' programs, and with this glibc those would need -pthread, -ldl and -lrt.
channels: [conda-forge, nodefaults]
dependencies:
  - sysroot_linux-64=2.28
