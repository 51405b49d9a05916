add_shipped_plugin(tokenizer.bpe bpe.c merges.c)
