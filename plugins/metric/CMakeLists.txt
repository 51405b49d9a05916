add_shipped_plugin(model-metrics model_metrics.c f1.c attention_ratio.c)
