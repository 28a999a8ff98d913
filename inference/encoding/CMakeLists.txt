# What works on sketches alone is kept apart from what makes them, because fitting needs only the former.
mpils_library(encoding
  SOURCES critique.cpp echoes.cpp lineage.cpp question.cpp sketch.cpp token.cpp placement.cpp window.cpp USES mpils_ir)
if(TARGET product)
  mpils_library(sketching SOURCES asides.cpp describer.cpp operands.cpp sketchbook.cpp sketcher.cpp surroundings.cpp
    USES mpils_encoding mpils_edit xxhash)
endif()
