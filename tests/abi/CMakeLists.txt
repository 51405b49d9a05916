add_test(NAME abi-headers-c COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers ${CMAKE_C_COMPILER} -xc
                                    -std=c11)
find_program(FEINT_CXX NAMES c++ g++ clang++)
if(FEINT_CXX)
  add_test(NAME abi-headers-c++ COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/headers ${FEINT_CXX} -xc++
                                        -std=c++17)
else()
  message(STATUS "No C++ compiler, so the headers are tested as C only")
endif()

file(GLOB templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/host/scaffold/templates/*.c)
file(GLOB releases CONFIGURE_DEPENDS releases/*)
foreach(release IN LISTS releases)
  cmake_path(GET release FILENAME version)
  add_cmocka_test(abi-layout-${version} layout.c)
  target_compile_options(test-abi-layout-${version} PRIVATE -iquote${release}) # not its headers

  set(old ${CMAKE_CURRENT_BINARY_DIR}/${version})
  add_cmocka_test(abi-plugins-${version} old_plugins.c)
  target_compile_definitions(test-abi-plugins-${version} PRIVATE OLD="${old}")
  foreach(template IN LISTS templates)
    cmake_path(GET template STEM kind)
    add_library(${kind}-${version} MODULE ${template}) # which never sees today's headers
    target_include_directories(${kind}-${version} PRIVATE ${release})
    target_link_libraries(${kind}-${version} PRIVATE m)
    set_target_properties(${kind}-${version} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${old}
                          EXPORT_COMPILE_COMMANDS OFF)
  endforeach()
endforeach()

add_cmocka_test(abi-runs old_runs.c)
