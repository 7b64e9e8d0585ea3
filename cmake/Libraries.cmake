# Fetches the C++ libraries into SYLVITE_LIBRARIES: protozero from npm, the others from conda-forge.
set(SYLVITE_LIBRARIES "${CMAKE_BINARY_DIR}/libraries" CACHE PATH "Where the build keeps the libraries that it fetches")

set(conda_packages cli11=2.7 fmt=12.2 miniz=3.1 nlohmann_json=3.12 reproc=14.2 reproc-cpp=14.2 xxhash=0.8)
set(protozero protozero@1.5.1)

# Runs the commands unless `folder` already holds what `contents` names.
function(sylvite_fetch folder contents)
  # The native build and Emscripten's may run at once.
  file(LOCK "${folder}.lock" GUARD FUNCTION)
  set(stamp "${folder}.fetched")
  if(EXISTS "${stamp}")
    file(READ "${stamp}" present)
  endif()
  if(NOT present STREQUAL contents)
    message(STATUS "Fetching ${contents}")
    file(MAKE_DIRECTORY "${folder}")
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
    file(WRITE "${stamp}" "${contents}")
  endif()
endfunction()

function(sylvite_fetch_conda folder)
  sylvite_fetch("${folder}" "${ARGN}" "${Python_EXECUTABLE}" "${PROJECT_SOURCE_DIR}/cmake/conda.py" --alone . ${ARGN})
endfunction()

set(conda "${SYLVITE_LIBRARIES}/conda")
sylvite_fetch_conda("${conda}" ${conda_packages})

find_program(NPM npm REQUIRED NO_CMAKE_FIND_ROOT_PATH)
sylvite_fetch("${SYLVITE_LIBRARIES}/npm" ${protozero} "${NPM}" install --prefix . --silent --no-save --ignore-scripts ${protozero})

add_library(sylvite_headers INTERFACE)
target_include_directories(sylvite_headers SYSTEM INTERFACE
  "${conda}/include" "${SYLVITE_LIBRARIES}/npm/node_modules/protozero/include")
