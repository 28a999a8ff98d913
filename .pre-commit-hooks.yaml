- id: mpils
  name: mpils
  description: Finds faults in MPI programs. Needs mpils on PATH.
  entry: mpils check --force-exclude
  args: [--no-fixes]
  language: system
  files: (?i)\.(c|cc|cp|cpp|cxx|c\+\+|f|for|ftn|fpp|f77|f90|f95|f03|f08|f18|h|hh|hpp|hxx|h\+\+|inl|ipp|tpp|tcc|txx|cuh|inc|incl|icc|fh|fi|h90|cmn)$
  require_serial: true
