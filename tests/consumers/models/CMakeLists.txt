cmake_minimum_required(VERSION 3.25)
project(Models C)

find_package(Sylvite REQUIRED)
add_library(both STATIC both.c)
sylvite_add_model(both in-half.txt)
sylvite_add_model(both negate.txt NAME m)
add_executable(program main.c)
target_link_libraries(program both)
