#include "tests.h"

FEINT_LIBRARY(&deletion_plugin, &swap_plugin, &attention_zeroing_plugin);
