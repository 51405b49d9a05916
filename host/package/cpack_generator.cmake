# cpack reads this once for each generator. A tarball unpacks into one folder; a .deb must not.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  set(CPACK_COMPONENT_INCLUDE_TOPLEVEL_DIRECTORY ON)
endif()
