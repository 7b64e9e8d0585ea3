# The inference server, which is part of the library behind the command.
set(serve_libraries "${SYLVITE_LIBRARIES}/serve")
sylvite_fetch_conda("${serve_libraries}" libboost-headers=1.91 prometheus-cpp=1.3 simdjson=4.6)

add_library(sylvite_serve_libraries INTERFACE)
target_include_directories(sylvite_serve_libraries SYSTEM INTERFACE "${serve_libraries}/include")
foreach(library libprometheus-cpp-core.so.1.3 libsimdjson.so.33)
  file(REAL_PATH "${serve_libraries}/lib/${library}" file)
  target_link_libraries(sylvite_serve_libraries INTERFACE "${file}")
  install(FILES "${file}" DESTINATION sylvite/lib RENAME ${library})
endforeach()

file(GLOB serve_sources CONFIGURE_DEPENDS native/serve/*.cpp)
target_sources(sylvite PRIVATE ${serve_sources})
target_link_libraries(sylvite PRIVATE "$<BUILD_INTERFACE:sylvite_serve_libraries>")

# The command again, with ThreadSanitizer on all that its threads run. scripts/serve.py builds it.
file(GLOB threaded_sources CONFIGURE_DEPENDS engine/ir/*.cpp)
add_executable(sylvite_tsan EXCLUDE_FROM_ALL native/command/main.cpp ${driver_sources} ${serve_sources} ${threaded_sources})
set_target_properties(sylvite_tsan PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(sylvite_tsan SYSTEM PRIVATE "$<TARGET_PROPERTY:sylvite,INCLUDE_DIRECTORIES>")
target_compile_definitions(sylvite_tsan PRIVATE "$<TARGET_PROPERTY:sylvite,COMPILE_DEFINITIONS>")
target_compile_options(sylvite_tsan PRIVATE -O1 -g1 -fsanitize=thread -Wno-tsan -D_GLIBCXX_ASSERTIONS)
target_link_libraries(sylvite_tsan PRIVATE
  -fsanitize=thread "$<FILTER:$<TARGET_PROPERTY:sylvite,LINK_LIBRARIES>,INCLUDE,\\.so$>" sylvite_serve_libraries sylvite_engine)
