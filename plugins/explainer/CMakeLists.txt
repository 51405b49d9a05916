add_shipped_plugin(explainers explainers.c gradients.c lime.c rollout.c shapley.c)
