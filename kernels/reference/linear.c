/* A product with its epilogue, as the operations that it stands for. */
#include "reference/reference.h"

static feint_status run(void *self, const char *name, feint_call call)
{
    call.size = sizeof call;
    return find_operation(reference_families, name)->forward(self, &call);
}

static feint_status linear(void *self, const feint_call *call)
{
    const feint_view *out = call->out[0], *product = call->out[1] ? call->out[1] : out;
    const feint_view *gate = call->in[3], *residual = call->in[4];
    FEINT_TRY(run(self, FEINT_OP_MATMUL,
                  (feint_call){.in = {call->in[0], call->in[1], call->in[2]},
                               .out = {product},
                               .integer = {0, call->integer[1]}}));
    const char *function = call->real[0] != 0 ? FEINT_OP_SWISH
                           : call->integer[3] ? FEINT_OP_MAP
                                              : FEINT_OP_COPY;
    FEINT_TRY(run(self, function,
                  (feint_call){.in = {product},
                               .out = {out},
                               .integer = {call->integer[3]},
                               .real = {call->real[0], call->real[1]}}));
    if (gate)
        FEINT_TRY(run(self, FEINT_OP_MULTIPLY, (feint_call){.in = {out, gate}, .out = {out}}));
    if (residual)
        FEINT_TRY(run(self, FEINT_OP_ADD, (feint_call){.in = {out, residual}, .out = {out}}));
    return FEINT_OK;
}

const feint_operation reference_linear[] = {OPERATION(FEINT_OP_LINEAR, linear, NULL), {0}};
