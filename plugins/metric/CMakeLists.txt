add_shipped_plugin(model-metrics model_metrics.c f1.c attention_ratio.c group_gap.c
                   proportions.c correlation.c)
add_shipped_plugin(text-metrics text_metrics.c bleu.c tokenizers.c ngrams.c chrf.c rouge.c)
