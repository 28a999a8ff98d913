- id: mpils
  name: mpils
  description: Finds faults in MPI programs. Needs mpils on PATH.
  entry: mpils check --no-fixes
  language: system
  files: (?i)\.(c|cc|cpp|cxx|f|for|ftn|f77|f90|f95|f03|f08)$
  require_serial: true
