include(add_plugin.cmake)

add_custom_target(plugins)

# One of the plugins that ship with the program, which finds them in the folder beside it.
function(add_shipped_plugin name)
  feint_add_plugin(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE feint_support)
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  add_dependencies(plugins ${name})

  # So that the base needs neither CUDA nor MPI.
  set(component base)
  if(name MATCHES "\\.(cuda|nccl)$")
    set(component cuda)
  elseif(name MATCHES "\\.mpi$")
    set(component mpi)
  endif()
  install(TARGETS ${name} LIBRARY DESTINATION lib/feint COMPONENT ${component})
endfunction()

add_subdirectories()
