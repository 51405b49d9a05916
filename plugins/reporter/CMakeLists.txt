add_library(reporter_results STATIC results/baseline.c results/build.c results/check.c
            results/differences.c results/figures.c results/notes.c results/run_files.c
            results/shares.c results/table.c)
target_include_directories(reporter_results PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(reporter_results PUBLIC feint_support PkgConfig::jansson)

add_shipped_plugin(table-reporters table_reporters.c csv.c latex.c text/text.c text/layout.c
                   text/explainers.c text/screen.c)
target_link_libraries(table-reporters PRIVATE reporter_results)

add_subdirectories()
