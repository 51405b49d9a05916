#include "launch_modes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/files.h"
#include "oracle/stored.h"

#define EMULATED BUILD_DIR "/emulated/"

const launch_mode own_ranks = {"relay", false, false}, mpi_ranks = {"mpi", true, false},
                  own_gpu_ranks = {"nccl", false, true}, mpi_gpu_ranks = {"nccl", true, true};

typedef LIST(const char *) word_list;

static void add_words(word_list *to, const char *const *words)
{
    for (; words && *words; words++)
        LIST_PUSH(*to, *words);
}

/* It stays on this machine. Open MPI leaks, so leaks are looked for in the other modes alone. */
static void add_mpirun(word_list *to, int rank_count)
{
    add_words(to, ARGUMENTS(MPIRUN, "-n", format("%d", rank_count), "--allow-run-as-root",
                            "--oversubscribe", "--bind-to", "none", "--mca", "pml", "ob1", "--mca",
                            "btl", "self,vader", "--mca", "btl_vader_single_copy_mechanism", "none",
                            "--mca", "oob_tcp_if_include", "lo", "--mca",
                            "odls_base_sigkill_timeout", "0", "-x", "ASAN_OPTIONS=detect_leaks=0"));
}

started start_ranks(ranks_command wanted)
{
    if (wanted.mode->by_mpirun && !is_file(MPIRUN))
        skip_because("this build has no MPI");
    if (wanted.mode->on_emulated_gpus && !is_file(EMULATED "collective.nccl.so"))
        skip_because("this build has no emulated NCCL");

    word_list words = {0};
    if (wanted.mode->by_mpirun)
        add_mpirun(&words, wanted.rank_count);
    add_words(&words, ARGUMENTS(wanted.program ? wanted.program : BUILD_DIR "/feint",
                                wanted.command ? wanted.command : "run", wanted.path));
    if (wanted.out)
        add_words(&words, ARGUMENTS("--out", wanted.out));
    if (!wanted.mode->by_mpirun)
        add_words(&words, ARGUMENTS("--ranks", format("%d", wanted.rank_count)));
    if (wanted.mode->on_emulated_gpus)
        add_words(&words, ARGUMENTS("--gpus", format("%d", wanted.rank_count), "--set",
                                    format("backend.plugin=%sbackend.cuda.so", EMULATED)));
    if (wanted.mode->on_emulated_gpus && !wanted.command)
        add_words(&words,
                  ARGUMENTS("--set", format("collective.plugin=%scollective.nccl.so", EMULATED)));
    add_words(&words, wanted.more);
    LIST_PUSH(words, NULL);
    const started child = start_program(words.items[0], words.items + 1, NULL);
    free(words.items);
    return child;
}

static stored_case open_weights(const char *out, size_t index)
{
    stored_case file = {0};
    assert_ok(safetensors_open(sweep_file(out, index, WEIGHTS_FILE), &file.tensors));
    return file;
}

/* Of a - b, or of a if b is NULL. */
static double largest(const float *a, const float *b, int64_t count)
{
    double most = 0;
    for (int64_t i = 0; i < count; i++) {
        const double size = fabs((double)a[i] - (b ? b[i] : 0));
        assert_true(isfinite(size));
        most = fmax(most, size);
    }
    return most;
}

double weights_distance(const char *out, size_t index, const char *other, size_t other_index)
{
    stored_case ours = open_weights(out, index), theirs = open_weights(other, other_index);
    double overall = 0, distance = 0;
    const char *name;
    json_t *entry;
    int64_t count, their_count;
    json_object_foreach (ours.tensors.header, name, entry) {
        const float *values = *name == '_' ? NULL : case_tensor(&ours, name, &count);
        overall = values ? fmax(overall, largest(values, NULL, count)) : overall;
    }
    assert_true(overall > 0);
    json_object_foreach (ours.tensors.header, name, entry) {
        if (*name == '_')
            continue;
        const float *a = case_tensor(&ours, name, &count),
                    *b = case_tensor(&theirs, name, &their_count);
        assert_int_equal(count, their_count);
        /* Some gradients, as that of a key's bias, are nothing but rounding. */
        const double scale = fmax(largest(a, NULL, count), overall / 20);
        distance = fmax(distance, largest(a, b, count) / scale);
    }
    case_close(&theirs);
    case_close(&ours);
    return distance;
}

void assert_numbers_close(json_t *got, json_t *wanted, double tolerance)
{
    const char *key;
    json_t *value;
    assert_true(json_object_size(wanted) > 0);
    assert_int_equal(json_object_size(got), json_object_size(wanted));
    json_object_foreach (wanted, key, value) {
        assert_true(json_is_number(value));
        assert_close(member_number(got, key), json_number_value(value), tolerance);
    }
}

int count_in(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}
