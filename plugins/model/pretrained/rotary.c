/* Rotary positions, and the scalings that stretch them over longer texts. */
#include <math.h>
#include <stdlib.h>

#include "pretrained/transformer.h"

/* A scaling divides each frequency by `factor`, in part or not at all. */
typedef struct scaling {
    const json_t *settings;
    const char *type;
    double theta, factor;
    double trained_length;
    double width; /* of a head */
} scaling;

static double between_0_and_1(double x)
{
    return fmin(fmax(x, 0), 1);
}

/* The pair of columns that turns so many times over the trained length. */
static double pair_that_turns(const scaling *s, double times)
{
    return s->width * log(s->trained_length / (times * 2 * M_PI)) / (2 * log(s->theta));
}

/* How much of a pair's frequency is scaled, from 0 to 1; NaN for an unknown type. */
static double scaled_share(const scaling *s, int64_t pair, double frequency)
{
    if (equal(s->type, "default") || equal(s->type, "dynamic")) /* which waits for longer texts */
        return 0;
    if (equal(s->type, "linear"))
        return 1;
    if (equal(s->type, "llama3")) {
        const double low = number_or(s->settings, "low_freq_factor", 1);
        const double high = number_or(s->settings, "high_freq_factor", 4);
        return between_0_and_1((high - s->trained_length * frequency / (2 * M_PI)) / (high - low));
    }
    if (!equal(s->type, "yarn"))
        return NAN;
    double low = pair_that_turns(s, number_or(s->settings, "beta_fast", 32));
    double high = pair_that_turns(s, number_or(s->settings, "beta_slow", 1));
    if (flag_of(s->settings, (config_flag){"truncate", true})) {
        low = floor(low);
        high = ceil(high);
    }
    low = fmax(low, 0);
    high = fmin(high, s->width - 1);
    return between_0_and_1(((double)pair - low) / (high == low ? 0.001 : high - low));
}

/* What YaRN multiplies the cosines and sines by. */
static double yarn_scale(const scaling *s)
{
    const double growth = 0.1 * log(fmax(s->factor, 1));
    const double above = number_or(s->settings, "mscale", 0);
    const double below = number_or(s->settings, "mscale_all_dim", 0);
    return number_or(s->settings, "attention_factor",
                     above != 0 && below != 0 ? (1 + above * growth) / (1 + below * growth)
                                              : 1 + growth);
}

/* transformers 5 keeps all in rope_parameters, by type of layer if they differ. */
static scaling scaling_of(const transformer *model, bool of_windows)
{
    const json_t *config = model->config, *settings = member(config, "rope_scaling");
    const family_keys *key = model->is->key;
    if (!settings)
        settings = member(config, "rope_parameters");
    const json_t *own = member(settings, of_windows ? "sliding_attention" : "full_attention");
    settings = own ? own : settings;

    const double positions = (double)model->shape.positions;
    const double theta = of_windows && key->local_theta
                             ? number_or(config, key->local_theta, 10000)
                             : number_or(config, key->theta, model->is->theta);
    scaling s = {.settings = settings,
                 .type = text_or(settings, "rope_type", text_or(settings, "type", "default")),
                 .theta = number_or(settings, "rope_theta", theta),
                 .trained_length =
                     number_or(settings, "original_max_position_embeddings", positions),
                 .width = (double)model->shape.head_width};
    s.factor = number_or(settings, "factor", positions / s.trained_length);
    return s;
}

feint_status rotary_read(transformer *model, const feint_folder *folder, bool of_windows)
{
    const scaling s = scaling_of(model, of_windows);
    const int64_t pairs = model->shape.head_width / 2;
    const char *part = "partial_rotary_factor";
    if (model->shape.head_width % 2 ||
        number_or(s.settings, part, number_or(model->config, part, 1)) != 1)
        return bad_config(model, folder, "%s of a head are not supported" WAY_ROUND,
                          "rotary positions on a part");
    if (!(s.theta > 1 && s.factor > 0 && s.trained_length > 0))
        return bad_config(model, folder, "%s must be above 1, and its scaling above 0",
                          "rope_theta");
    if (isnan(scaled_share(&s, 0, 1)))
        return bad_config(model, folder,
                          "the rope type '%s' is not supported, as linear, dynamic, llama3 and "
                          "yarn are" WAY_ROUND,
                          s.type);

    rotary *made = &model->rotary[of_windows];
    made->scale = equal(s.type, "yarn") ? (float)yarn_scale(&s) : 1;
    made->frequencies = calloc(pairs, sizeof *made->frequencies);
    if (!made->frequencies)
        return out_of_memory(model->host);
    for (int64_t pair = 0; pair < pairs; pair++) {
        const double frequency = pow(s.theta, -(double)pair / (double)pairs);
        const double share = scaled_share(&s, pair, frequency);
        made->frequencies[pair] = (float)(frequency * (1 - share + share / s.factor));
    }
    return FEINT_OK;
}

feint_tensor *rotary_angles(const transformer *model, const feint_tape *t, const int64_t *places,
                            int64_t rows, bool of_windows)
{
    const rotary *from = &model->rotary[of_windows];
    const int64_t width = model->shape.head_width, pairs = width / 2;
    float *angles = t->scratch(t, rows * width * (int64_t)sizeof *angles), *row = angles;
    for (int64_t r = 0; r < rows; r++, row += width) {
        for (int64_t pair = 0; pair < pairs; pair++) {
            const float angle = (float)places[r] * from->frequencies[pair];
            row[pair] = cosf(angle) * from->scale;
            row[pairs + pair] = sinf(angle) * from->scale;
        }
    }
    return t->floats(t, angles, rows, width);
}
