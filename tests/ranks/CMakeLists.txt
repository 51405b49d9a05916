feint_add_plugin(gradient-saver gradient_saver.c)

foreach(name IN ITEMS gradients scores faults placement clusters)
  add_cmocka_test(ranks-${name} ${name}.c launch_modes.c)
  target_link_libraries(test-ranks-${name} PRIVATE oracle_rig)
  target_compile_definitions(test-ranks-${name} PRIVATE
                             GRADIENT_SAVER="$<TARGET_FILE:gradient-saver>"
                             UNRULY="$<TARGET_FILE:unruly>"
                             MPIRUN="$<$<TARGET_EXISTS:collective.mpi>:${MPIEXEC_EXECUTABLE}>")
  add_dependencies(test-ranks-${name} gradient-saver unruly feint-faulty)
endforeach()
