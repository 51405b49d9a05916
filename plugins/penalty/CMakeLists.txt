add_shipped_plugin(penalties penalties.c)
