# The compile driver, the command, the kernel compiler and the Python module, installed as the Python package.
function(sylvite_python_folder package result)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c "import importlib.util as u; print(u.find_spec('${package}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

sylvite_python_folder(halide halide)
sylvite_python_folder(nanobind nanobind)
find_package(nanobind CONFIG REQUIRED PATHS "${nanobind}/cmake" NO_DEFAULT_PATH)

file(GLOB driver_sources CONFIGURE_DEPENDS native/system/*.cpp native/load/*.cpp native/compile/*.cpp native/command/*.cpp)
list(FILTER driver_sources EXCLUDE REGEX "/main.cpp$")
add_library(sylvite SHARED ${driver_sources})
target_include_directories(sylvite PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR};${PROJECT_SOURCE_DIR}/native/include>" $<INSTALL_INTERFACE:sylvite/include>)
target_compile_features(sylvite PUBLIC cxx_std_20)
target_link_libraries(sylvite PRIVATE
  "$<BUILD_INTERFACE:$<LINK_LIBRARY:WHOLE_ARCHIVE,sylvite_engine>>" "${conda}/lib/libreproc++.so"
  "${conda}/lib/libminiz.so" ${CMAKE_DL_LIBS})
target_compile_definitions(sylvite PRIVATE SYLVITE_VERSION="${PROJECT_VERSION}")
set_target_properties(sylvite PROPERTIES INSTALL_RPATH "$ORIGIN")

add_executable(sylvite_command native/command/main.cpp)
target_link_libraries(sylvite_command PRIVATE sylvite)
set_target_properties(sylvite_command PROPERTIES OUTPUT_NAME sylvite INSTALL_RPATH "$ORIGIN/../lib")

# The driver tells it where libHalide.so is.
file(GLOB generator_sources CONFIGURE_DEPENDS halide_gen/*.cpp)
add_executable(sylvite-kernels ${generator_sources})
target_include_directories(sylvite-kernels SYSTEM PRIVATE "${halide}/include")
target_link_directories(sylvite-kernels PRIVATE "${halide}/lib64")
target_link_libraries(sylvite-kernels PRIVATE sylvite_engine Halide)
# Its time goes to Halide, whose header is slow to compile: always one unit, hardly optimised.
set_target_properties(sylvite-kernels PROPERTIES UNITY_BUILD ON)
target_compile_options(sylvite-kernels PRIVATE -O1)

file(GLOB binding_sources CONFIGURE_DEPENDS native/python/*.cpp)
nanobind_add_module(_core ${binding_sources})
target_link_libraries(_core PRIVATE sylvite sylvite_headers)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")

install(TARGETS _core DESTINATION sylvite)
install(TARGETS sylvite_command sylvite-kernels DESTINATION sylvite/bin)
install(TARGETS sylvite EXPORT SylviteTargets DESTINATION sylvite/lib)
foreach(library libreproc++.so.14 libreproc.so.14 libminiz.so.3)
  file(REAL_PATH "${conda}/lib/${library}" file)
  install(FILES "${file}" DESTINATION sylvite/lib RENAME ${library})
endforeach()
install(DIRECTORY native/python/sylvite DESTINATION . PATTERN __pycache__ EXCLUDE)
install(FILES native/python/_sylvite_command.py DESTINATION .)
install(DIRECTORY engine/runtime/ DESTINATION sylvite/share FILES_MATCHING PATTERN *.[ch])
install(FILES native/include/sylvite.h DESTINATION sylvite/include)
install(DIRECTORY engine DESTINATION sylvite/include FILES_MATCHING PATTERN *.h PATTERN runtime EXCLUDE)
install(DIRECTORY native/system native/load native/compile DESTINATION sylvite/include/native FILES_MATCHING PATTERN *.h)
install(EXPORT SylviteTargets NAMESPACE Sylvite:: DESTINATION sylvite/lib/cmake/Sylvite)
install(FILES cmake/SylviteConfig.cmake DESTINATION sylvite/lib/cmake/Sylvite)
