pkg_check_modules(pcre2 REQUIRED IMPORTED_TARGET GLOBAL libpcre2-32>=10.40)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(model_tokenizer STATIC ${sources})
target_include_directories(model_tokenizer PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(model_tokenizer PUBLIC feint_support PkgConfig::jansson
                      PRIVATE OpenSSL::Crypto PkgConfig::pcre2)
