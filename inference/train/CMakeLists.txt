# Fitting and evaluating need no front end.
mpils_library(training SOURCES corpus.cpp damage.cpp evaluate.cpp fit.cpp sampler.cpp USES mpils_decoding)
mpils_library(collecting SOURCES collect.cpp generate.cpp grammar.cpp USES mpils_training mpils_driver)
mpils_executable(mpils-train SOURCES main.cpp USES mpils_collecting)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)
