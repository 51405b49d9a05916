add_library(source_parts STATIC gendered.c published.c splits.c)
target_link_libraries(source_parts PUBLIC feint_support)

add_shipped_plugin(labelled labelled.c)
add_shipped_plugin(synthetic synthetic.c biographies.c)

foreach(source labelled synthetic)
  target_link_libraries(${source} PRIVATE source_parts)
endforeach()
