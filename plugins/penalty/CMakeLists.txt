add_shipped_plugin(penalties penalties.c)
add_shipped_plugin(consistency consistency.c)
add_shipped_plugin(hide-gradient hide_gradient.c)
