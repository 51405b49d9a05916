cmake_minimum_required(VERSION 3.22)
project(feint VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Trains text models to hide what they attend to, and catches them at it")

option(FEINT_TESTS "Build the tests" ON)
option(FEINT_WERROR "Treat warnings as errors" OFF)
option(FEINT_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_FLAGS_RELEASE "-O2 -g1")
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME base)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON) # for libraries outside the system's folders

set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2
             -Wstrict-prototypes -Wmissing-prototypes -Wvla -Werror=implicit-function-declaration
             $<$<BOOL:${FEINT_WERROR}>:-Werror>)
add_compile_options("$<$<COMPILE_LANGUAGE:C>:${warnings}>")
add_compile_definitions(_GNU_SOURCE)

if(FEINT_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${sanitizers}>")
  add_link_options("$<$<LINK_LANGUAGE:C,CXX>:${sanitizers}>")
endif()

# A newer function of a library needs a newer version here, and in docs/development.md.
find_package(PkgConfig REQUIRED)
pkg_check_modules(inih REQUIRED IMPORTED_TARGET inih>=48)
pkg_check_modules(jansson REQUIRED IMPORTED_TARGET jansson>=2.13)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc>=2.4) # release 2.6 says so
find_package(CURL 7.68 REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS C)
find_package(OpenSSL 1.1.1 REQUIRED COMPONENTS Crypto)
find_package(ZLIB 1.2.11 REQUIRED)

add_library(feint_headers INTERFACE)
add_library(feint::headers ALIAS feint_headers)
set_target_properties(feint_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(feint_headers INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# Adds every folder below the current one that has a CMakeLists.txt.
function(add_subdirectories)
  file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

add_subdirectory(host)
add_subdirectory(kernels)
add_subdirectory(plugins)
add_subdirectory(host/package)

if(FEINT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

include(host/package/cpack.cmake)
