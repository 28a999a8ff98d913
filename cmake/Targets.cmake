# How components, executables and tests are declared.

function(mpils_add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    get_filename_component(folder ${list} DIRECTORY)
    add_subdirectory(${folder})
  endforeach()
endfunction()

function(mpils_apply_settings target)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers -Werror)
endfunction()

# Without SOURCES, a target takes every .cpp file of the current folder.
macro(mpils_parse_target_arguments)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES;NEEDS" ${ARGN})
  if(NOT ARG_SOURCES)
    file(GLOB ARG_SOURCES CONFIGURE_DEPENDS *.cpp)
  endif()
endmacro()

# mpils_library(name [SOURCES ...] [USES ...]) defines mpils_<name>.
function(mpils_library name)
  mpils_parse_target_arguments(${ARGN})
  add_library(mpils_${name} STATIC ${ARG_SOURCES})
  target_link_libraries(mpils_${name} PUBLIC ${ARG_USES})
  mpils_apply_settings(mpils_${name})
endfunction()

# mpils_executable(name [SOURCES ...] [USES ...]) defines build/bin/<name>, part of the product.
function(mpils_executable name)
  mpils_parse_target_arguments(${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_USES})
  mpils_apply_settings(${name})
  # An install brings its own libraries. Relinking at install time would leave an empty entry here, which stands for
  # the current folder: a project could then have its own code loaded.
  list(TRANSFORM CMAKE_PREFIX_PATH APPEND /lib OUTPUT_VARIABLE environment_folders)
  set_target_properties(${name} PROPERTIES
    INSTALL_RPATH "$ORIGIN/../lib/mpils/env/lib;${environment_folders}"
    INSTALL_RPATH_USE_LINK_PATH OFF
    BUILD_WITH_INSTALL_RPATH ON)
  add_dependencies(product ${name})
  install(TARGETS ${name})
endfunction()

# mpils_test(name [SOURCES ...] [USES ...] [NEEDS executables...]) defines build/bin/test_<name>.
function(mpils_test name)
  mpils_parse_target_arguments(${ARGN})
  add_executable(test_${name} ${ARG_SOURCES})
  target_link_libraries(test_${name} PRIVATE ${ARG_USES} Catch2::Catch2WithMain)
  target_include_directories(test_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(test_${name} PRIVATE -O0)
  if(ARG_NEEDS)
    add_dependencies(test_${name} ${ARG_NEEDS})
  endif()
  add_test(NAME ${name} COMMAND test_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endfunction()
