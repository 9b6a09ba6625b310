cmake_minimum_required(VERSION 3.16)
project(coins C)

find_package(instep 0.1 REQUIRED)

add_executable(coins main.c coins.c)
target_link_libraries(coins PRIVATE instep::instep)

add_executable(coins-static main.c coins.c)
target_link_libraries(coins-static PRIVATE instep::static)
