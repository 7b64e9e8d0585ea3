# What browsers need: the files that go into each web model, and under Emscripten the engine's bindings.
if(EMSCRIPTEN)
  return()
endif()

set(bundler "${SYLVITE_LIBRARIES}/bundler")
set(bundler_packages esbuild@0.28.2 base64-js@1.5.1)
sylvite_fetch("${bundler}" "${bundler_packages}" "${NPM}" install --prefix . --silent --no-save --ignore-scripts ${bundler_packages})

# Each entry of the loader becomes one small file that imports nothing. Minifying its spaces would drop the comments
# that bundlers read.
file(GLOB loader_sources CONFIGURE_DEPENDS web/loader/*.js)
function(sylvite_bundle entry format banner)
  set(bundle "${CMAKE_CURRENT_BINARY_DIR}/loader/${entry}")
  add_custom_command(OUTPUT "${bundle}" DEPENDS ${loader_sources} VERBATIM
    COMMAND "${CMAKE_COMMAND}" -E env "NODE_PATH=${bundler}/node_modules" "${bundler}/node_modules/.bin/esbuild"
      "${PROJECT_SOURCE_DIR}/web/loader/${entry}" --bundle --minify-identifiers --minify-syntax --target=es2022 --format=${format}
      "--banner:js=// ${banner}" --log-level=warning "--outfile=${bundle}")
  add_custom_target(bundle_${entry} ALL DEPENDS "${bundle}")
  install(FILES "${bundle}" DESTINATION sylvite/share)
endfunction()
sylvite_bundle(index.js esm "A model compiled by Sylvite. See index.d.ts.")
sylvite_bundle(inline.js esm "A model compiled by Sylvite. See index.d.ts. Holds base64-js, (c) 2014 Jameson Little, MIT.")
sylvite_bundle(worker.js iife "The worker of a model compiled by Sylvite.")
install(FILES web/index.d.ts web/runner.mjs DESTINATION sylvite/share)

# Base64, for --inline.
set(simdutf "${SYLVITE_LIBRARIES}/simdutf")
sylvite_fetch_conda("${simdutf}" simdutf=8.2)
target_include_directories(sylvite SYSTEM PRIVATE "${simdutf}/include")
target_link_libraries(sylvite PRIVATE "${simdutf}/lib/libsimdutf.so")
file(REAL_PATH "${simdutf}/lib/libsimdutf.so" file)
install(FILES "${file}" DESTINATION sylvite/lib RENAME libsimdutf.so.33)
