add_shipped_plugin(explainers explainers.c gradients.c)
