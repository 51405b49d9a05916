/* The layers that several models have, with PyTorch's names for their parameters. */
#ifndef MODEL_LAYERS_H
#define MODEL_LAYERS_H

#include <feint/model.h>

enum { LONGEST_NAME = 128, WIDEST_LAYER = 65536 };

/* A layer's first values. */
typedef struct initial {
    int32_t distribution; /* of its weights */
    double weight_scale;
    double bias_bound; /* its biases are uniform between minus this and this */
} initial;

/* PyTorch's default: everything uniform within the reciprocal root of `fan`. */
initial uniform_for(int64_t fan);

/* Normal weights, and biases of 0. */
initial normal_with(double deviation);

typedef struct dense {
    feint_tensor *weight;
    feint_tensor *bias;
} dense;

/* Declares NAME.weight and NAME.bias. */
dense declare_dense(const feint_tape *t, const char *name, int64_t inputs, int64_t outputs,
                    initial first);

static inline feint_tensor *apply(const feint_tape *t, dense layer, feint_tensor *x)
{
    return t->linear(t, x, layer.weight, layer.bias);
}

/* A recurrent cell, by its number of gates. */
typedef enum cell { CELL_GRU = 3, CELL_LSTM = 4 } cell;

/* One direction of a recurrent layer: the two sides of its gates. */
typedef struct recurrent {
    dense input;
    dense hidden;
} recurrent;

typedef struct bidirectional {
    cell kind;
    recurrent forward;
    recurrent backward;
} bidirectional;

/* Declares NAME.weight_ih_l0 and the like. */
recurrent declare_recurrent(const feint_tape *t, const char *name, cell kind, int64_t inputs,
                            int64_t hidden, initial first);
bidirectional declare_bidirectional(const feint_tape *t, const char *name, cell kind,
                                    int64_t inputs, int64_t hidden, initial first);

/* [pieces, 2 hidden]: each piece's forward state, then its backward state. */
feint_tensor *run_bidirectional(const feint_tape *t, const bidirectional *layer, feint_tensor *x,
                                feint_tensor *segments);

/* Log-weights [entries, 1] that are equal within each segment. */
feint_tensor *uniform_attention(const feint_tape *t, int64_t entries, feint_tensor *segments);

#define side_by_side(t, ...)                                                                       \
    (t)->join_columns(t, (feint_tensor *[]){__VA_ARGS__},                                          \
                      sizeof((feint_tensor *[]){__VA_ARGS__}) / sizeof(feint_tensor *))

#endif
