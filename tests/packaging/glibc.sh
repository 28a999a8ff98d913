#!/usr/bin/env bash
# usage: glibc.sh PREFIX
# Fails if a program or library under PREFIX needs more of the C library than clusters have.
set -euo pipefail

oldest=2.28
count=0
status=0
while IFS= read -r -d '' file; do
  [[ $(head -c4 "$file" | tr -d '\0') == $'\x7fELF' ]] || continue
  count=$((count + 1))
  # A name such as GLIBC_ABI_DT_RELR sorts after every number.
  highest=$({ echo "$oldest" && objdump -p "$file" | sed -n '/^Version References/,$s/.* GLIBC_//p'; } | sort -V | tail -n1)
  if [[ $highest != "$oldest" ]]; then
    echo "glibc: $file needs GLIBC_$highest" >&2
    status=1
  fi
done < <(find "$1" -type f \( -perm -u+x -o -name '*.so*' \) -print0)

# An archive names no versions. Newer headers would make it call newer routines, such as __isoc23_strtol.
if find "$1" -name '*.a' -exec nm --undefined-only {} + | grep -E '__isoc23_|\b[fl]?stat(64)?$'; then
  echo "glibc: an archive was compiled with newer headers" >&2
  status=1
fi

((count > 0)) || { echo "glibc: $1 holds no program" >&2 && exit 1; }
((status == 0)) && echo "$count programs and libraries need no more than glibc $oldest"
