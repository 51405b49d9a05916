#include "layers.h"

#include <math.h>

initial uniform_for(int64_t fan)
{
    double bound = 1 / sqrt((double)fan);
    return (initial){FEINT_UNIFORM, bound, bound};
}

initial normal_with(double deviation)
{
    return (initial){FEINT_NORMAL, deviation, 0};
}

/* Declares NAME.weightSUFFIX and NAME.biasSUFFIX. */
static dense declare_pair(const feint_tape *t, const char *name, const char *suffix, int64_t inputs,
                          int64_t outputs, initial first)
{
    char full[LONGEST_NAME];
    dense layer;
    (void)snprintf(full, sizeof full, "%s.weight%s", name, suffix);
    layer.weight = t->matrix(t, full, outputs, inputs, first.distribution, first.weight_scale);
    (void)snprintf(full, sizeof full, "%s.bias%s", name, suffix);
    layer.bias = t->vector(t, full, outputs, first.bias_bound > 0 ? FEINT_UNIFORM : FEINT_CONSTANT,
                           first.bias_bound);
    return layer;
}

dense declare_dense(const feint_tape *t, const char *name, int64_t inputs, int64_t outputs,
                    initial first)
{
    return declare_pair(t, name, "", inputs, outputs, first);
}

recurrent declare_recurrent(const feint_tape *t, const char *name, cell kind, int64_t inputs,
                            int64_t hidden, initial first)
{
    recurrent layer;
    layer.input = declare_pair(t, name, "_ih_l0", inputs, kind * hidden, first);
    layer.hidden = declare_pair(t, name, "_hh_l0", hidden, kind * hidden, first);
    return layer;
}

bidirectional declare_bidirectional(const feint_tape *t, const char *name, cell kind,
                                    int64_t inputs, int64_t hidden, initial first)
{
    bidirectional layer = {.kind = kind};
    layer.forward = declare_recurrent(t, name, kind, inputs, hidden, first);
    layer.backward.input = declare_pair(t, name, "_ih_l0_reverse", inputs, kind * hidden, first);
    layer.backward.hidden = declare_pair(t, name, "_hh_l0_reverse", hidden, kind * hidden, first);
    return layer;
}

static feint_tensor *run_direction(const feint_tape *t, const bidirectional *layer, feint_tensor *x,
                                   feint_tensor *segments, int32_t reverse)
{
    const recurrent *way = reverse ? &layer->backward : &layer->forward;
    return (layer->kind == CELL_LSTM ? t->lstm : t->gru)(
        t, apply(t, way->input, x), segments, way->hidden.weight, way->hidden.bias, reverse);
}

feint_tensor *run_bidirectional(const feint_tape *t, const bidirectional *layer, feint_tensor *x,
                                feint_tensor *segments)
{
    feint_tensor *forward = run_direction(t, layer, x, segments, 0);
    feint_tensor *backward = run_direction(t, layer, x, segments, 1);
    return side_by_side(t, forward, backward);
}

feint_tensor *uniform_attention(const feint_tape *t, int64_t entries, feint_tensor *segments)
{
    return t->segment_log_softmax(t, t->filled(t, entries, 1, 0), segments);
}
