set(check_headers ${CMAKE_CURRENT_SOURCE_DIR}/headers)
register_test(abi-headers-c ${check_headers} ${CMAKE_C_COMPILER} -xc -std=c11)
find_program(FEINT_CXX NAMES c++ g++ clang++)
if(FEINT_CXX)
  register_test(abi-headers-c++ ${check_headers} ${FEINT_CXX} -xc++ -std=c++17)
else()
  add_skipped_test(abi-headers-c++ "there is no C++ compiler")
endif()

feint_add_plugin(rms-model rms_model.c)

# Builds a release's frozen plugin, which never sees today's headers. It is left out of the
# compilation database, and so of clang-tidy, and a newer compiler's warnings are not its fault.
function(add_frozen_plugin target source release folder)
  cmake_path(GET source STEM name)
  add_library(${target} MODULE ${source})
  if(name STREQUAL backend)
    file(GLOB kernels ${release}/reference/*.c)
    target_sources(${target} PRIVATE ${kernels})
  endif()
  target_include_directories(${target} PRIVATE ${release})
  target_compile_options(${target} PRIVATE -Wno-error)
  target_link_libraries(${target} PRIVATE m)
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
                        LIBRARY_OUTPUT_DIRECTORY ${folder} EXPORT_COMPILE_COMMANDS OFF)
endfunction()

file(GLOB releases CONFIGURE_DEPENDS releases/[0-9]*)
foreach(release IN LISTS releases)
  cmake_path(GET release FILENAME version)
  add_cmocka_test(abi-layout-${version} layout.c)
  target_compile_options(test-abi-layout-${version} PRIVATE -iquote${release}) # not its headers

  set(old ${CMAKE_CURRENT_BINARY_DIR}/plugins-${version})
  file(GLOB sources CONFIGURE_DEPENDS ${release}/plugins/*.c)
  list(LENGTH sources count)
  add_cmocka_test(abi-plugins-${version} old_plugins.c)
  target_compile_definitions(test-abi-plugins-${version} PRIVATE OLD="${old}" PLUGIN_COUNT=${count}
                             RMS_MODEL="$<TARGET_FILE:rms-model>")
  add_dependencies(test-abi-plugins-${version} rms-model)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    add_frozen_plugin(${name}-${version} ${source} ${release} ${old})
    add_dependencies(test-abi-plugins-${version} ${name}-${version})
  endforeach()
endforeach()

add_cmocka_test(abi-runs old_runs.c)
add_cmocka_test(abi-pipelines old_pipelines.c)
add_cmocka_test(abi-json json_members.c)
