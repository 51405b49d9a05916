# The templates of `feint plugins new` are built here as they stand, with the project's warnings.
file(GLOB templates CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/host/scaffold/templates/*.c)
foreach(template IN LISTS templates)
  cmake_path(GET template STEM kind)
  feint_add_plugin(my-${kind} ${template})
endforeach()

foreach(topic conformance generator libraries manual scaffold tutorial)
  add_cmocka_test(kit-${topic} ${topic}.c templates.c)
  target_compile_definitions(test-kit-${topic} PRIVATE COMPILER="${CMAKE_C_COMPILER}")
endforeach()

feint_add_plugin(sparsemax sparsemax.c)
add_dependencies(test-kit-conformance sparsemax)

register_test(kit-dependencies ${CMAKE_CURRENT_SOURCE_DIR}/dependencies ${PROJECT_SOURCE_DIR})

add_test(NAME kit-installation COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installation ${PROJECT_BINARY_DIR})
set_tests_properties(kit-installation PROPERTIES TIMEOUT 600
                     ENVIRONMENT "CC=${CMAKE_C_COMPILER};CMAKE_GENERATOR=${CMAKE_GENERATOR}")
