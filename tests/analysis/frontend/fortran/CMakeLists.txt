mpils_test(fortran USES mpils_flang)
