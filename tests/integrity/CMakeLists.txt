# Preloaded, it stands for a file system without locks.
add_library(no-flock MODULE no_flock.c)
set_target_properties(no-flock PROPERTIES C_VISIBILITY_PRESET default)

foreach(name IN ITEMS damage data hub settings sharing waits)
  add_cmocka_test(integrity-${name} ${name}.c projects.c ../durability/same_work.c)
endforeach()
target_compile_definitions(test-integrity-sharing PRIVATE NO_FLOCK="$<TARGET_FILE:no-flock>")
add_dependencies(test-integrity-sharing no-flock)
