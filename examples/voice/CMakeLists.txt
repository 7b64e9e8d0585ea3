cmake_minimum_required(VERSION 3.25)
project(Voice CXX)

find_package(Sylvite REQUIRED)
set(SILERO silero_vad.onnx CACHE FILEPATH "The model, from the silero-vad wheel")

add_executable(voice main.cpp)
target_compile_features(voice PRIVATE cxx_std_17)
sylvite_add_model(voice "${SILERO}" NAME vad OPTIONS --shape input=1x576 --shape state=2x1x128 --const sr=16000)
