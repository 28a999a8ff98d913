find_file(MPICH_PROTOTYPES mpi_proto.h REQUIRED)
mpils_test(mpi_table USES mpils_mpi)
target_compile_definitions(test_mpi_table PRIVATE MPICH_PROTOTYPES="${MPICH_PROTOTYPES}")
