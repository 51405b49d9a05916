# What find_package(feint) gives: the program feint::feint, the plugin interface feint::headers, and
# the function feint_add_plugin.
include("${CMAKE_CURRENT_LIST_DIR}/feint-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/add_plugin.cmake")
