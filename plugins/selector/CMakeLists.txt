add_shipped_plugin(selectors selectors.c)
