mpils_library(training SOURCES calibrate.cpp corpus.cpp damage.cpp evaluate.cpp fit.cpp sampler.cpp scoring.cpp
  USES mpils_decoding)
set_source_files_properties(main.cpp github.cpp trials.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The build in alone/ has no front end, and makes a mpils-train without `corpus`.
if(TARGET product)
  find_package(CURL REQUIRED)
  mpils_library(collecting SOURCES collect.cpp generate.cpp github.cpp grammar.cpp origins.cpp table.cpp trials.cpp
    USES mpils_training mpils_sketching mpils_ide mpils_profile CURL::libcurl)
  mpils_executable(mpils-train SOURCES main.cpp USES mpils_collecting)
endif()
