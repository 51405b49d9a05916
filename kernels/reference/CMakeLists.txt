file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(feint_reference_kernels STATIC ${sources})
target_include_directories(feint_reference_kernels PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(feint_reference_kernels PUBLIC feint::headers m)
