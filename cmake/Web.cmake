# What browsers need: the files that go into each web model, and under Emscripten the engine as a JavaScript library.
set(bundler "${SYLVITE_LIBRARIES}/bundler")
set(bundler_packages esbuild@0.28.2 base64-js@1.5.1)
sylvite_fetch("${bundler}" "${bundler_packages}" "${NPM}" install --prefix . --silent --no-save --ignore-scripts ${bundler_packages})

# Makes one small file of an entry under web/. Minifying its spaces would drop the comments that bundlers read.
file(GLOB web_scripts CONFIGURE_DEPENDS web/*/*.js)
function(sylvite_bundle entry bundle banner)
  add_custom_command(OUTPUT "${bundle}" DEPENDS ${web_scripts} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${bundler}/node_modules" "${bundler}/node_modules/.bin/esbuild"
      "${PROJECT_SOURCE_DIR}/web/${entry}" --bundle --minify-identifiers --minify-syntax --target=es2022 ${ARGN}
      "--banner:js=// ${banner}" --log-level=warning "--outfile=${bundle}")
endfunction()

if(EMSCRIPTEN)
  sylvite_bundle(engine/wrapper.js engine/index.js "Sylvite's engine. See index.d.ts." --format=esm --external:./core.js)
  configure_file(web/engine/index.d.ts engine/index.d.ts COPYONLY)
  file(CONFIGURE OUTPUT engine/package.json CONTENT
    [[{ "name": "sylvite-engine", "version": "${PROJECT_VERSION}", "type": "module", "main": "./index.js" }]])
  file(GLOB binding_sources CONFIGURE_DEPENDS web/engine/*.cpp)
  add_executable(sylvite_js ${binding_sources} "${CMAKE_CURRENT_BINARY_DIR}/engine/index.js")
  target_link_libraries(sylvite_js PRIVATE sylvite_engine embind)
  # Rules nest a few hundred frames deep before they are called endless. A strict policy allows no eval.
  target_link_options(sylvite_js PRIVATE -sEXPORT_ES6 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sSTACK_SIZE=8MB
    -sDYNAMIC_EXECUTION=0 -sFILESYSTEM=0)
  set_target_properties(sylvite_js PROPERTIES OUTPUT_NAME core RUNTIME_OUTPUT_DIRECTORY engine)
  return()
endif()

set(banner "A model compiled by Sylvite. See index.d.ts.")
sylvite_bundle(loader/index.js loader/index.js "${banner}" --format=esm)
sylvite_bundle(loader/inline.js loader/inline.js "${banner} Holds base64-js, (c) 2014 Jameson Little, MIT." --format=esm)
sylvite_bundle(loader/worker.js loader/worker.js "The worker of a model compiled by Sylvite." --format=iife)
add_custom_target(sylvite_loader ALL DEPENDS loader/index.js loader/inline.js loader/worker.js)
install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/loader/" DESTINATION sylvite/share)
install(FILES web/index.d.ts web/runner.mjs DESTINATION sylvite/share)

# Base64, for --inline.
set(simdutf "${SYLVITE_LIBRARIES}/simdutf")
sylvite_fetch_conda("${simdutf}" simdutf=8.2)
target_include_directories(sylvite SYSTEM PRIVATE "${simdutf}/include")
target_link_libraries(sylvite PRIVATE "${simdutf}/lib/libsimdutf.so")
file(REAL_PATH "${simdutf}/lib/libsimdutf.so" file)
install(FILES "${file}" DESTINATION sylvite/lib RENAME libsimdutf.so.33)
