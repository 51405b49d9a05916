# Everything but main() is a library, so that tests can drive the host's parts.
file(GLOB sources CONFIGURE_DEPENDS */*.c)
find_library(CSV_LIBRARY csv REQUIRED)
add_library(feint_host STATIC ${sources})
target_include_directories(feint_host PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(feint_host PUBLIC FEINT_VERSION="${PROJECT_VERSION}")
target_link_libraries(feint_host PUBLIC feint::headers PkgConfig::inih PkgConfig::jansson
                      PkgConfig::utf8proc CURL::libcurl OpenSSL::Crypto ZLIB::ZLIB
                      ${CSV_LIBRARY} ${CMAKE_DL_LIBS} m)
target_link_libraries(feint_host PRIVATE feint_reference_kernels) # for what a back end lacks

add_executable(feint main.c)
target_link_libraries(feint PRIVATE feint_host)
set_target_properties(feint PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
