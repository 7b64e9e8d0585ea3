# The C++ tests and benchmarks. engine_tests also builds with Emscripten, and then runs in Node.
# Their time goes to the engine, so their own code is hardly optimised.
add_compile_options(-O1)
add_library(test_support STATIC tests/support/graphs.cpp tests/support/random_graph.cpp)
target_include_directories(test_support PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(test_support PUBLIC sylvite_headers)

set(SYLVITE_GOOGLETEST "/usr/src/googletest" CACHE PATH "GoogleTest's sources")
set(BUILD_GMOCK OFF)
set(INSTALL_GTEST OFF)
set(gtest_disable_pthreads ON CACHE BOOL "")
add_subdirectory("${SYLVITE_GOOGLETEST}" googletest EXCLUDE_FROM_ALL SYSTEM)
target_link_libraries(test_support PUBLIC gtest)

file(GLOB engine_tests CONFIGURE_DEPENDS tests/engine/*.cpp)
add_executable(engine_tests ${engine_tests})
target_link_libraries(engine_tests PRIVATE test_support sylvite_engine gtest_main)
if(EMSCRIPTEN)
  # Rules nest a few hundred frames deep before they are called endless. A link at -O1 skips the slow wasm-opt.
  target_link_options(engine_tests PRIVATE -O1 -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=8MB -sEXIT_RUNTIME)
  set_target_properties(engine_tests PROPERTIES SUFFIX .cjs)
  return()
endif()

# These compile models, which needs an installed Sylvite: run them with its lib folder on LD_LIBRARY_PATH.
file(GLOB conformance_tests CONFIGURE_DEPENDS tests/conformance/*.cpp)
add_executable(native_tests ${conformance_tests})
target_link_libraries(native_tests PRIVATE test_support sylvite gtest_main)
set(tools "${SYLVITE_LIBRARIES}/tools")
sylvite_fetch_conda("${tools}" benchmark=1.9)
add_executable(kernel_benchmarks tests/benchmarks/kernels.cpp)
target_include_directories(kernel_benchmarks SYSTEM PRIVATE "${tools}/include")
target_link_libraries(kernel_benchmarks PRIVATE test_support sylvite "${tools}/lib/libbenchmark.so")
target_link_options(native_tests PRIVATE LINKER:--enable-new-dtags)
target_link_options(kernel_benchmarks PRIVATE LINKER:--enable-new-dtags)
