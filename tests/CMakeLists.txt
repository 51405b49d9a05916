pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

set(skip_status 77) # with which a test says that all of it was skipped

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(test_support PUBLIC SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                           BUILD_DIR="${PROJECT_BINARY_DIR}" $<$<BOOL:${FEINT_SANITIZE}>:SANITIZED>)
target_compile_definitions(test_support PRIVATE SKIP_STATUS=${skip_status})
target_link_libraries(test_support PUBLIC feint_host PkgConfig::cmocka)

# register_test(NAME COMMAND...): a test for CTest, which may skip.
function(register_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 300 SKIP_RETURN_CODE ${skip_status})
endfunction()

# Stands for tests that this build cannot make, so that they count as skipped.
function(add_skipped_test name reason)
  register_test(${name} sh -c "echo \"skipped: $0\" && exit ${skip_status}" "${reason}")
endfunction()

# One CMocka program. It sits beside the feint program, and so finds the same plugins.
function(add_cmocka_test name)
  add_executable(test-${name} ${ARGN})
  target_link_libraries(test-${name} PRIVATE test_support)
  set_target_properties(test-${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  register_test(${name} test-${name})
endfunction()

file(GLOB programs CONFIGURE_DEPENDS unit/*.c cli/*.c)
foreach(program IN LISTS programs)
  cmake_path(GET program STEM stem)
  cmake_path(GET program PARENT_PATH folder)
  cmake_path(GET folder FILENAME group)
  add_cmocka_test(${group}-${stem} ${program})
endforeach()

add_subdirectories()
