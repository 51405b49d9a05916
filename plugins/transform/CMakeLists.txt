add_library(transform_rewrite STATIC rewrite.c)
target_link_libraries(transform_rewrite PUBLIC feint_support)

add_shipped_plugin(align align.c aligner.c bitext.c lexicon.c)
add_shipped_plugin(anonymise anonymise.c)
add_shipped_plugin(augment augment.c)
add_shipped_plugin(mark-words mark_words.c phrases.c)
add_shipped_plugin(remove remove.c)

foreach(transform align anonymise mark-words remove)
  target_link_libraries(${transform} PRIVATE transform_rewrite)
endforeach()
target_link_libraries(align PRIVATE OpenMP::OpenMP_C)
