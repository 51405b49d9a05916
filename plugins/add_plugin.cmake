# feint_add_plugin(NAME SOURCE...) builds the library NAME.so, which sees the public headers alone
# and exports one symbol. The host opens a library called KIND.PLUGIN.so only when that plugin is
# asked for, which suits those with heavy dependencies.
function(feint_add_plugin name)
  set(exports ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.map)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE feint::headers m)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
  if(NOT FEINT_SANITIZE) # clang leaves the sanitizers' symbols for the program to supply
    target_link_options(${name} PRIVATE LINKER:-z,defs)
  endif()
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
                        LINK_DEPENDS ${exports})
endfunction()
