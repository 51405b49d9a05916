# What the host and the plugins share. Each links only the parts that it uses.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(feint_support STATIC ${sources})
target_include_directories(feint_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(feint_support PUBLIC feint::headers PkgConfig::utf8proc m)
target_link_libraries(feint_host PUBLIC feint_support)
