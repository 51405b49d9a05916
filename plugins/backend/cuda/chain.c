/* Most kernels of a step take less time than their launch. So small ones are held back, and run as
 * one chain (cuda/chain.h) for as long as no block would depend on another's work. */
#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "launch.h"

static_assert(sizeof(chain) <= 4096, "a kernel's arguments take at most 4 KiB");

/* A chain gives a row or a segment to one block, and has the registers of its greediest kernel, so
 * that few blocks run at once. A step stays cheaper than a launch while it has no more blocks than
 * about two for each multiprocessor of a large GPU, and each thread stands in for at most four. */
enum { MOST_BLOCKS = 256, MOST_WORK_IN_THREAD = 4 };

/* A fill waits for no load, so its blocks may take several rows each. */
enum { MOST_FILLED = 1 << 20 };

/* Rows up to this wide may go to the blocks by segment. */
enum { WIDEST_ENTRY = WARP };

enum { BY_ELEMENT, BY_ROW, BY_COLUMN, BY_ENTRY };

typedef struct chainable {
    kernel *function;
    int form;
    const char *letters;
} chainable;

#define CHAINABLE(name, form, letters) {name, form, letters},
static const chainable chainables[] = {CHAINED_KERNELS(CHAINABLE)};

/* An operand, with its letter in lower case. */
typedef struct lettered {
    matrix values;
    char letter;
    bool writes;
} lettered;

/* A kernel that could be a step. */
typedef struct candidate {
    chain_step step; /* without its operands' places */
    held_step plan;
    lettered operands[STEP_OPERANDS]; /* with no data where there is none */
    segment_table segments;
} candidate;

static segment_table segment_table_of(const feint_view *view)
{
    segment_table table = {.table = matrix_of(view), .has_own_keys = true};
    for (int64_t s = 0; s < table.table.rows; s++) {
        const feint_segment each = ((const feint_segment *)view->host)[s];
        table.entries += each.count;
        table.has_own_keys &= each.key == each.first;
    }
    return table;
}

static void read_operands(const char *letters, const operands *call, lettered *read)
{
    const matrix all[STEP_OPERANDS] = {
        call->in[0],          call->in[1],        call->in[2],          call->in[3],
        call->out[0],         call->out[1],       call->in_gradient[0], call->in_gradient[1],
        call->in_gradient[2], call->out_gradient, call->scratch[0]};
    for (int i = 0; i < STEP_OPERANDS; i++, letters++) {
        letters += *letters == ' ';
        read[i] = (lettered){*letters == '.' ? (matrix){0} : all[i], (char)tolower(*letters),
                             isupper(*letters) != 0};
    }
}

/* A step's block takes a whole row of the kernel's own grid, or else a whole column of it. */
static held_step plan_of(layout shape, bool by_columns)
{
    const int64_t threads = (int64_t)shape.block.x * shape.block.y;
    return (held_step){.own_block = shape.block,
                       .blocks = by_columns ? shape.blocks_across : shape.blocks_down,
                       .work = by_columns ? threads : threads * shape.blocks_across};
}

/* Such a kernel gives a result for each block of its own grid. */
static bool sums_in_parts(kernel *function, layout shape, bool by_columns)
{
    return by_columns ? shape.blocks_down > 1 : function == sum_across_kernel && shape.grid.y > 1;
}

/* False if the kernel cannot be a step, or is too large to gain by it. */
static bool describe(kernel *function, layout shape, const operands *call, candidate *made)
{
    int number = 0;
    while (number < CHAINED_KERNEL_COUNT && chainables[number].function != function)
        number++;
    if (number == CHAINED_KERNEL_COUNT)
        return false;
    const bool by_columns = chainables[number].form == BY_COLUMN && !shape.segments;
    made->plan = plan_of(shape, by_columns);
    if (function == fill_kernel && made->plan.blocks * made->plan.work <= MOST_FILLED)
        made->plan.blocks = least(made->plan.blocks, MOST_BLOCKS);
    if (made->plan.blocks > MOST_BLOCKS || made->plan.work > MOST_WORK_IN_THREAD * MOST_THREADS ||
        sums_in_parts(function, shape, by_columns))
        return false;

    made->step = (chain_step){.kernel = (uint8_t)number,
                              .split = by_columns ? SPLIT_COLUMNS : SPLIT_ROWS,
                              .add = call->add,
                              .integer = call->integer[0],
                              .real = {call->real[0], call->real[1]}};
    made->segments = segment_table_of(shape.segments);
    read_operands(chainables[number].letters, call, made->operands);

    int64_t rows = 0, columns = 0;
    for (const lettered *each = made->operands; each < made->operands + STEP_OPERANDS; each++) {
        if (each->letter == 't')
            continue;
        rows = greatest(rows, each->values.rows);
        columns = greatest(columns, each->values.columns);
    }
    made->plan.rows = shape.segments ? shape.segments->rows : rows;
    made->plan.fits_entries = !shape.segments && !by_columns && columns <= WIDEST_ENTRY;
    return true;
}

/* ---- Races ---- */

static operand_use use_of(const candidate *next, lettered operand, int step)
{
    operand_use made = {.floats = operand.values, .writes = operand.writes, .step = step};
    if (operand.letter == 'h')
        made.floats = bf16_as_floats(made.floats);
    else if (strchr("ins", operand.letter))
        made.floats.columns *= 2, made.floats.stride *= 2;

    if (strchr("rih", operand.letter))
        made.by_rows = operand.values.rows == next->plan.rows;
    else if (operand.letter == 'e' || (operand.letter == 'k' && next->segments.has_own_keys))
        made.by_entries_of = next->segments.table.data;
    return made;
}

/* A step on narrow rows that are as many as the chain's entries is taken to be on those entries. */
static bool goes_by_entries(const held_step *plan, const segment_table *segments)
{
    return plan->fits_entries && plan->rows == segments->entries;
}

/* Equal for uses that give equal rows to equal blocks. NULL if any block may touch any row. */
static const void *owners_of(const held_work *held, const operand_use *use,
                             const segment_table *segments)
{
    if (!use->by_rows)
        return use->by_entries_of;
    return goes_by_entries(&held->plans[use->step], segments) ? (const void *)segments->table.data
                                                              : held;
}

/* Whether an element that both have is in the same row of each. */
static bool rows_agree(matrix a, matrix b)
{
    if ((uintptr_t)b.data < (uintptr_t)a.data)
        return rows_agree(b, a);
    const int64_t left = (int64_t)(((uintptr_t)b.data - (uintptr_t)a.data) / sizeof(float));
    return a.stride == b.stride && left + b.columns <= a.stride;
}

static bool conflict(const operand_use *earlier, matrix later, bool later_writes)
{
    return (earlier->writes || later_writes) && overlap(earlier->floats, later);
}

/* Between any use from `first` to before `end`, and one of an earlier step. */
static bool has_race(const held_work *held, int first, int end, const segment_table *segments)
{
    for (const operand_use *b = held->uses + first; b < held->uses + end; b++)
        for (const operand_use *a = held->uses; a->step < b->step; a++) {
            if (!conflict(a, b->floats, b->writes))
                continue;
            const void *owners = owners_of(held, a, segments);
            if (!owners || owners != owners_of(held, b, segments) ||
                !rows_agree(a->floats, b->floats))
                return true;
        }
    return false;
}

/* ---- The chain ---- */

/* The size that the chain's blocks must have because this step's team is a block, or else 0. */
static unsigned team_of(const candidate *next)
{
    const unsigned width = next->plan.own_block.x;
    return chainables[next->step.kernel].form == BY_ROW && width > WARP ? width : 0;
}

/* Whether one size of block suits the chain and the next step. */
static bool blocks_suit(const held_work *held, const candidate *next)
{
    const unsigned team = held->team ? held->team : team_of(next);
    if (team == 0)
        return true;
    return (team_of(next) == 0 || team_of(next) == team) &&
           greatest(held->work, next->plan.work) <= (int64_t)MOST_WORK_IN_THREAD * team;
}

/* False, with nothing changed, if the step does not fit the chain or would race. */
static bool append(held_work *held, const candidate *next)
{
    const int number = held->chain.count;
    if (number == MOST_STEPS || !blocks_suit(held, next))
        return false;

    chain_step step = next->step;
    int end = held->use_count;
    for (int i = 0; i < STEP_OPERANDS; i++) {
        if (!next->operands[i].values.data)
            continue;
        if (end + 1 == MOST_CHAINED_MATRICES)
            return false;
        held->uses[end++] = use_of(next, next->operands[i], number);
        held->chain.matrices[end] = next->operands[i].values;
        step.operand[i] = (uint8_t)end;
    }
    held->plans[number] = next->plan;

    /* Other segments may give the earlier steps' rows to other blocks. */
    const segment_table *segments = next->segments.table.data ? &next->segments : &held->segments;
    const bool is_same = segments->table.data == held->segments.table.data &&
                         segments->entries == held->segments.entries;
    if (has_race(held, is_same ? held->use_count : 0, end, segments))
        return false;
    held->segments = *segments;
    held->team = held->team ? held->team : team_of(next);
    held->blocks = greatest(held->blocks, next->plan.blocks);
    held->work = greatest(held->work, next->plan.work);
    held->use_count = end;
    held->chain.steps[held->chain.count++] = step;
    return true;
}

/* A step keeps the side of its block that decides the order of its sums, and so gives the bits that
 * a launch of its own would. The other side fills the chain's block. */
static unsigned width_in_chain(const chain_step *step, const held_step *plan, unsigned threads)
{
    switch (chainables[step->kernel].form) {
    case BY_ELEMENT:
        return threads_for(plan->work / plan->own_block.y, threads);
    case BY_COLUMN:
        return threads / plan->own_block.y;
    default:
        return plan->own_block.x;
    }
}

feint_status flush_chain(gpu *self)
{
    held_work *held = &self->held;
    if (held->chain.count == 0)
        return FEINT_OK;
    const unsigned blocks = (unsigned)least(held->blocks, self->most_blocks);
    const unsigned threads = held->team ? held->team : threads_for(held->work, MOST_THREADS);
    for (int i = 0; i < held->chain.count; i++) {
        chain_step *step = &held->chain.steps[i];
        step->width_bits = (uint8_t)__builtin_ctz(width_in_chain(step, &held->plans[i], threads));
        if (goes_by_entries(&held->plans[i], &held->segments))
            step->split = SPLIT_ENTRIES;
    }
    held->chain.segments = held->segments.table;

    const union {
        void (*function)(chain);
        const void *address;
    } handle = {chain_kernel};
    const feint_status status =
        launch_now(self, handle.address, (dim3){blocks, 1, 1}, (dim3){threads, 1, 1}, &held->chain);
    memset(&held->chain, 0, sizeof held->chain);
    held->segments = (segment_table){0};
    held->use_count = 0;
    held->team = 0;
    held->blocks = held->work = 0;
    return status;
}

feint_status hold(gpu *self, kernel *function, layout shape, const operands *call, bool *is_held)
{
    candidate next;
    *is_held = describe(function, shape, call, &next);
    if (!*is_held || append(&self->held, &next))
        return FEINT_OK;
    FEINT_TRY(flush_chain(self));
    (void)append(&self->held, &next); /* an empty chain takes any step */
    return FEINT_OK;
}

feint_status make_way(gpu *self, matrix floats, bool writes)
{
    for (int i = 0; i < self->held.use_count; i++)
        if (conflict(&self->held.uses[i], floats, writes))
            return flush_chain(self);
    return FEINT_OK;
}
