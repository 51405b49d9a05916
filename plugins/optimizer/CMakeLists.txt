add_shipped_plugin(optimizer.adam adam.c replay.c)
