feint_add_plugin(gradient-keeper keeper.c)

foreach(name IN ITEMS gradients scores faults placement)
  add_cmocka_test(ranks-${name} ${name}.c ways.c)
  target_link_libraries(test-ranks-${name} PRIVATE oracle_rig)
  target_compile_definitions(test-ranks-${name} PRIVATE KEEPER="$<TARGET_FILE:gradient-keeper>"
                             UNRULY="$<TARGET_FILE:unruly>"
                             MPIRUN="$<$<TARGET_EXISTS:collective.mpi>:${MPIEXEC_EXECUTABLE}>")
  add_dependencies(test-ranks-${name} gradient-keeper unruly feint-faulty)
endforeach()
