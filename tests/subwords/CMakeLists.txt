feint_add_plugin(unsteady-tokenizer unsteady.c)

foreach(name IN ITEMS bpe words training runs)
  add_cmocka_test(subwords-${name} ${name}.c)
  target_link_libraries(test-subwords-${name} PRIVATE oracle_rig)
  add_dependencies(test-subwords-${name} feint plugins)
endforeach()

target_sources(test-subwords-runs PRIVATE ../durability/same_work.c ../ranks/launch_modes.c)
target_compile_definitions(test-subwords-runs PRIVATE
                           SPELLING="$<TARGET_FILE:my-tokenizer>"
                           UNSTEADY="$<TARGET_FILE:unsteady-tokenizer>"
                           GRADIENT_SAVER="$<TARGET_FILE:gradient-saver>"
                           UNRULY="$<TARGET_FILE:unruly>" MPIRUN="")
add_dependencies(test-subwords-runs my-tokenizer unsteady-tokenizer gradient-saver unruly)
