#!/usr/bin/env bash
# Builds runtime/ alone in the folder $1, installs it, moves it, and uses it in each of the ways that users do.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
root=$here/../../..
mkdir -p "$1"
cd "$1"

cmake -S "$root/runtime" -B build -G Ninja -DCMAKE_BUILD_TYPE=Debug >/dev/null
cmake --build build --target mpils_exchange -- --quiet
rm -rf first prefix
cmake --install build/exchange --prefix first >/dev/null
mv first prefix

require_same_answer() {
  local ranks answer
  for ranks in 1 2 3 4; do
    answer=$(mpiexec -n "$ranks" "$1")
    [[ $answer == "$2" ]] || { echo "FAILED: $1 on $ranks ranks printed: $answer" && exit 1; }
  done
}

read -ra flags < <(PKG_CONFIG_PATH=prefix/lib/pkgconfig pkg-config --cflags --libs mpils_exchange)
mpicc "$root/examples/exchange/poisson.c" "${flags[@]}" -lm -o poisson
require_same_answer ./poisson "centre 0.250130183, norm 3.005779596"

cmake -S "$here/consumer" -B consumer -G Ninja -DCMAKE_Fortran_COMPILER=mpifort -DCMAKE_PREFIX_PATH="$PWD/prefix" >/dev/null
cmake --build consumer
require_same_answer consumer/heat "heat 1.999984798, variance 0.311978400"

for binding in mpi mpi_f08; do
  mpifort -DBINDING=$binding -Iprefix/include "$here/bindings_test.F90" -Lprefix/lib -lmpils_exchange -o bindings
  [[ $(mpiexec -n 2 ./bindings) == "All passed" ]] || { echo "FAILED: the binding $binding" && exit 1; }
done

# MPICH's library for the standard binary interface has the same routines with other handles, as another MPI has.
for optimisation in "-O0" "-O2 -flto -Wl,--gc-sections"; do
  # shellcheck disable=SC2086
  errors=$(mpicc_abi $optimisation "$root/examples/exchange/poisson.c" "${flags[@]}" -lm -o mixed 2>&1) && errors=
  [[ $errors == *built_for_another_mpi* ]] || { echo "FAILED: linking with another MPI said: $errors" && exit 1; }
done
echo "All passed"
