add_shipped_plugin(table-reporters table_reporters.c text.c csv.c latex.c)

add_subdirectories()
