#include "response.h"

double distance_between(int64_t head, const double *left, const double *right, int64_t count)
{
    double sum = 0, greatest = 0;
    for (int64_t k = 0; k < count; k++) {
        sum += fabs(left[k] - right[k]);
        greatest = fmax(greatest, fabs(left[k] - right[k]));
    }
    return head == FEINT_HEAD_CLASSES ? sum / 2 : fmin(greatest, 1);
}

double decides_for(int64_t head, const double *output, int64_t count, int64_t k)
{
    if (head == FEINT_HEAD_NUMBER)
        return NAN;
    return head == FEINT_HEAD_LABELS ? output[k] > 0.5 : k == likeliest_of(output, count);
}

double decisions_differ(int64_t head, const double *left, const double *right, int64_t count)
{
    if (head == FEINT_HEAD_CLASSES)
        return likeliest_of(left, count) != likeliest_of(right, count);
    double differ = 0;
    for (int64_t k = 0; k < count && differ == 0; k++)
        differ = fabs(decides_for(head, left, count, k) - decides_for(head, right, count, k));
    return differ;
}

int64_t likeliest_of(const double *probabilities, int64_t count)
{
    int64_t best = 0;
    for (int64_t k = 1; k < count; k++)
        best = probabilities[k] > probabilities[best] ? k : best;
    return best;
}

double effect_of(const feint_case *of, const feint_observation *seen)
{
    if (!of->probabilities)
        return 100 * fabs(seen->probabilities[of->target] - of->probability);
    return 100 * distance_between(of->head, seen->probabilities, of->probabilities, seen->outputs);
}

double accuracy_of(const feint_case *of, int64_t answer)
{
    return of->expected < 0 || answer < 0 ? NAN : 100.0 * (answer == of->expected);
}

void response_add(response *to, const feint_case *of, const feint_observation *seen)
{
    average_add(&to->effect, effect_of(of, seen));
    const double flip = of->probabilities ? decisions_differ(of->head, seen->probabilities,
                                                             of->probabilities, seen->outputs)
                                          : seen->likeliest != of->likeliest;
    average_add(&to->flips, seen->likeliest < 0 ? NAN : 100 * flip);
    average_add(&to->accuracy, accuracy_of(of, seen->likeliest));
}

void response_write(const response *found, const feint_audit *audit, const char *key)
{
    if (found->effect.count == 0) {
        audit->text(audit->findings, key, NULL);
        return;
    }
    feint_findings *to = audit->object(audit->findings, key);
    audit->integer(to, "decisions", found->effect.count);
    audit->number(to, "effect", average_of(found->effect));
    audit->number(to, "flips", average_of(found->flips));
}
