add_shipped_plugin(table-reporters table_reporters.c csv.c latex.c text/text.c text/grid.c
                   text/screen.c)

add_subdirectories()
