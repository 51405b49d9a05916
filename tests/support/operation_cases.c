/* Checks a back end against the operation cases. */
#include "support/operation_cases.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "support/operation_builder.h"
#include "support/operation_run.h"

const feint_backend *backend_of(const stage *backend)
{
    return plugin_interface(backend->plugin, FEINT_BACKEND);
}

stage *start_backend(const char *name, const char *const *options, int32_t threads)
{
    stage *backend = open_threaded_stage("backend", name, options, threads);
    assert_ok(backend_of(backend)->start(backend->self, 0));
    return backend;
}

/* ---- Rounds ---- */

/* A case is run forward, then backward for all gradients, and then for each on its own. */
enum { FORWARD, ALL_GRADIENTS, ONE_GRADIENT, ROUNDS = ONE_GRADIENT + FEINT_MOST_INPUTS };

/* The buffers that a round wrote. */
typedef struct outcome {
    const buffer *buffers;
    int count; /* 0 if the case has no such round */
    const char *name;
} outcome;

static outcome run_round(case_run *t, int round)
{
    if (round == FORWARD) {
        case_run_forward(t);
        return (outcome){t->out, FEINT_MOST_OUTPUTS, "out"};
    }
    const unsigned all = t->of->gradients;
    const unsigned wanted = round == ALL_GRADIENTS ? all : all & 1U << (round - ONE_GRADIENT);
    if (!wanted || (round != ALL_GRADIENTS && (wanted == all || t->of->is_large)))
        return (outcome){0};
    case_run_backward(t, wanted);
    return (outcome){t->in_gradient, FEINT_MOST_INPUTS, "in_gradient"};
}

/* What the reference kernels make of a case, by round and buffer. */
typedef struct expectation {
    bool is_known;
    const double *values[ROUNDS][FEINT_MOST_INPUTS];
} expectation;

static const double *values_of(const buffer *b)
{
    if (!b->image || b->shape.is_private)
        return NULL;
    const int64_t count = b->shape.rows * b->shape.columns;
    double *values = lasting_memory(count * (int64_t)sizeof *values);
    for (int64_t i = 0; i < count; i++)
        values[i] = buffer_value(b, i);
    return values;
}

static const expectation *expectation_of(int64_t index)
{
    static stage *reference;
    static expectation *all;
    int64_t count;
    const operation_case *cases = operation_cases(&count);
    if (!all) {
        reference = start_backend("cpu", ARGUMENTS("kernels=reference"), 1);
        all = lasting_memory(count * (int64_t)sizeof *all);
    }
    if (all[index].is_known)
        return &all[index];
    case_run t;
    case_run_open(&t, reference, &cases[index]);
    for (int round = 0; round < ROUNDS; round++) {
        const outcome got = run_round(&t, round);
        for (int i = 0; i < got.count; i++)
            all[index].values[round][i] = values_of(&got.buffers[i]);
    }
    case_run_close(&t);
    if (t.fault)
        fail_msg("the reference %s %s", cases[index].operation, t.fault);
    all[index].is_known = true;
    return &all[index];
}

/* ---- Conformance ---- */

/* An error is measured against the element plus a typical one, since sums cancel. */
static const char *compare(const buffer *b, const double *wanted, double tolerance)
{
    const int64_t count = b->shape.rows * b->shape.columns;
    double typical = 0;
    for (int64_t i = 0; i < count; i++)
        typical += (fabs(wanted[i]) < 100 ? fabs(wanted[i]) : 100) / (double)count;
    if (count < 8) /* too few to tell */
        typical += 0.25;
    if (b->shape.type == FEINT_I64)
        tolerance = 0;
    for (int64_t i = 0; i < count; i++) {
        const double got = buffer_value(b, i);
        if (!(fabs(got - wanted[i]) <= tolerance * (fabs(wanted[i]) + typical)))
            return format("[%" PRId64 ", %" PRId64 "] is %.9g, not %.9g", i / b->shape.columns,
                          i % b->shape.columns, got, wanted[i]);
    }
    return NULL;
}

static uint64_t fingerprint(outcome got)
{
    uint64_t hash = 0;
    for (const buffer *b = got.buffers; b < got.buffers + got.count; b++)
        for (int64_t i = 0; i < b->bytes / 4; i++)
            hash = hash * 0x100000001b3 + ((const uint32_t *)b->image)[i];
    return hash;
}

/* Lets the back end keep copies of parameters, which then go stale. */
static void run_on_other_parameters(case_run *t)
{
    for (buffer *b = t->in; b < t->in + FEINT_MOST_INPUTS; b++) {
        if (!b->shape.is_parameter || b->shape.rows * b->shape.columns == 0)
            continue;
        float *first = buffer_element(b, 0), original = *first;
        *first += 50;
        case_run_send(t, b);
        case_run_forward(t);
        case_run_forward(t);
        *first = original;
        case_run_send(t, b);
    }
}

static const char *find_fault(case_run *t, const expectation *expected, double tolerance)
{
    run_on_other_parameters(t);
    for (int round = 0; round < ROUNDS && !t->fault; round++) {
        const outcome got = run_round(t, round);
        for (int i = 0; i < got.count && !t->fault; i++) {
            const double *wanted = expected->values[round][i];
            const char *fault = wanted ? compare(&got.buffers[i], wanted, tolerance) : NULL;
            if (fault)
                return format("%s%d%s", got.name, i, fault);
        }
        if (got.count == 0 || round > ALL_GRADIENTS)
            continue;
        const uint64_t first = fingerprint(got);
        if (fingerprint(run_round(t, round)) != first && !t->fault)
            return format("gives other bits in %s when called again", got.name);
    }
    return t->fault;
}

static const char *describe_case(const operation_case *c, int64_t index)
{
    const char *text = format("case %" PRId64 ", %s of", index, c->operation);
    for (const operand *in = c->in; in < c->in + FEINT_MOST_INPUTS; in++)
        if (in->type)
            text = format("%s [%" PRId64 ", %" PRId64 "]", text, in->rows, in->columns);
    return format("%s with integers %" PRId64 ", %" PRId64 ", %" PRId64, text, c->integer[0],
                  c->integer[1], c->integer[2]);
}

/* A shipped back end has all the other operations. */
static bool is_optional(const char *operation)
{
    return strcmp(operation, FEINT_OP_ADAM_REPLAY) == 0 || strcmp(operation, FEINT_OP_LINEAR) == 0;
}

static bool is_unsupported(const operation_case *c, stage *backend, conformance demands)
{
    return (demands.is_older || is_optional(c->operation)) &&
           !backend_of(backend)->operation(backend->self, c->operation);
}

static bool is_demanded(const operation_case *c, conformance demands)
{
    return (!demands.operation || strcmp(c->operation, demands.operation) == 0) &&
           !(demands.skip_large && c->is_large);
}

const char *find_nonconformance(stage *backend, conformance demands)
{
    int64_t count, tried = 0;
    const operation_case *cases = operation_cases(&count);
    const char *unsupported = "";
    for (int64_t i = 0; i < count; i++) {
        if (!is_demanded(&cases[i], demands))
            continue;
        if (is_unsupported(&cases[i], backend, demands)) {
            if (!strstr(unsupported, cases[i].operation))
                unsupported = format("%s %s", unsupported, cases[i].operation);
            continue;
        }
        const bool is_rounded =
            demands.rounds_products && (strcmp(cases[i].operation, FEINT_OP_MATMUL) == 0 ||
                                        strcmp(cases[i].operation, FEINT_OP_LINEAR) == 0);
        const expectation *expected = expectation_of(i);
        case_run t;
        case_run_open(&t, backend, &cases[i]);
        const char *fault = find_fault(&t, expected, is_rounded ? 2e-2 : 2e-5);
        case_run_close(&t);
        if (fault)
            return format("%s: %s", describe_case(&cases[i], i), fault);
        tried++;
    }
    if (*unsupported)
        print_message("unsupported:%s\n", unsupported);
    return tried > 0 ? NULL : "no case was run";
}

void assert_backend_conforms(stage *backend, conformance demands)
{
    const char *fault = find_nonconformance(backend, demands);
    if (fault)
        fail_msg("%s: %s", backend_of(backend)->describe(backend->self), fault);
}

/* ---- Finite differences ---- */

/* The sum of out0 times its gradient, with one element of an input at another value. */
static double objective_at(case_run *t, buffer *in, int64_t index, float value)
{
    float *element = buffer_element(in, index), original = *element;
    *element = value;
    case_run_send(t, in);
    case_run_forward(t);
    *element = original;
    case_run_send(t, in);
    double sum = 0;
    for (int64_t i = 0; i < t->out[0].shape.rows * t->out[0].shape.columns; i++)
        sum += buffer_value(&t->out[0], i) * gradient_seed(i);
    return sum;
}

static const char *probe_gradient(case_run *t, int input)
{
    enum { PROBES = 6 };
    buffer *in = &t->in[input];
    const int64_t count = in->shape.rows * in->shape.columns;
    for (int64_t i = count - 1; i >= 0 && !t->fault; i -= count / PROBES + 1) {
        const float x = (float)buffer_value(in, i), low = x - 0x1p-8F, high = x + 0x1p-8F;
        const double slope =
            (objective_at(t, in, i, high) - objective_at(t, in, i, low)) / (high - low);
        const double gradient = buffer_value(&t->in_gradient[input], i) - gradient_seed(i);
        if (!(fabs(gradient - slope) <= 1e-3 * (1 + fabs(slope))))
            return format("element %" PRId64 " of in%d has slope %g, but gradient %g", i, input,
                          slope, gradient);
    }
    return t->fault;
}

void assert_gradients_match_differences(stage *backend)
{
    int64_t count;
    const operation_case *cases = operation_cases(&count);
    for (const operation_case *c = cases; c < cases + count; c++) {
        if (!c->gradients || c->shared || c->is_large || c->is_extreme ||
            is_unsupported(c, backend, (conformance){0}))
            continue;
        case_run t;
        case_run_open(&t, backend, c);
        case_run_forward(&t);
        case_run_backward(&t, c->gradients);
        const char *fault = t.fault;
        for (int input = 0; input < FEINT_MOST_INPUTS && !fault; input++)
            if (c->gradients >> input & 1)
                fault = probe_gradient(&t, input);
        case_run_close(&t);
        if (fault)
            fail_msg("%s: %s", describe_case(c, c - cases), fault);
    }
}
