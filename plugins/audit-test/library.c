#include "tests.h"

FEINT_LIBRARY(&substitution_plugin, &discovery_plugin, &deletion_plugin, &swap_plugin,
              &attention_zeroing_plugin);
