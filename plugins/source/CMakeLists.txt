find_library(CSV_LIBRARY csv REQUIRED)

add_library(source_parts STATIC marking.c pairs.c published.c splits.c)
target_include_directories(source_parts PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(source_parts PUBLIC feint_support)

add_shipped_plugin(labelled labelled.c)
add_shipped_plugin(multi30k multi30k.c)
add_shipped_plugin(parallel parallel.c)
add_shipped_plugin(synthetic synthetic.c biographies.c)
add_shipped_plugin(table table/table.c table/classes.c table/columns.c table/delimited.c
                   table/records.c table/header.c table/json_rows.c table/sheet.c)

foreach(source labelled multi30k parallel synthetic table)
  target_link_libraries(${source} PRIVATE source_parts)
endforeach()
target_link_libraries(table PRIVATE ${CSV_LIBRARY} PkgConfig::jansson)
