#include "cpu/tuned/tuned.h"
#include "cpu/variants.h"

const feint_operation *const TUNED(families)[] = {
    TUNED(blocks),
    TUNED(products),
    TUNED(elementwise),
    TUNED(rows),
    TUNED(attention),
    TUNED(self_attention),
    TUNED(tree_attention),
    TUNED(lstm),
    TUNED(gru),
    TUNED(optimizers),
    NULL,
};
