# What browsers need: the files that go into each web model, and under Emscripten the engine's bindings.
if(NOT EMSCRIPTEN)
  install(FILES web/loader.js web/index.d.ts web/runner.mjs web/worker.js DESTINATION sylvite/share)
endif()
