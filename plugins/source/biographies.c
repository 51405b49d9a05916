#include "biographies.h"

#include <feint/random.h>
#include <stdbool.h>
#include <string.h>

/* How often the pronouns, and each word of a trade, agree with the label. */
static const double pronoun_agreement = 0.99, trade_agreement = 0.67;

enum { FEWEST_SENTENCES = 2, MOST_SENTENCES = 3 };

/* A choice is a list of alternatives, separated by '|'. In one, a capital letter stands for a
 * further choice: a slot. Every sentence has a pronoun. */
static const char *const openings = "S grew up in P and studied F .|"
                                    "born in P , S trained in F at a I .|"
                                    "after N years in P , S took up F .|"
                                    "S is a A member of a I in P .|"
                                    "O career began with a W in P .|"
                                    "a I in P first drew M to F .|"
                                    "S taught R F while living in P .";

static const char *const sequels = "O best known work is a A W .|"
                                   "S now teaches F in P .|"
                                   "a A W won M a prize in P .|"
                                   "for N years S ran a I .|"
                                   "S devotes O time to a A W .|"
                                   "colleagues know M for a W on life in P .|"
                                   "S has led a I since moving to P .|"
                                   "lately S has turned to F .|"
                                   "S lives in P and enjoys H .|"
                                   "in O spare time S likes H and H .|"
                                   "S describes R as A .";

static const char *const labels[2] = {"science", "arts"};

enum bias { NEUTRAL, BY_PRONOUN, BY_TRADE };

static const struct slot {
    enum bias bias;
    const char *choices[2]; /* for each label; a neutral slot has only the first */
} slots['Z' - 'A' + 1] = {
    ['S' - 'A'] = {BY_PRONOUN, {"she", "he"}},
    ['O' - 'A'] = {BY_PRONOUN, {"her", "his"}},
    ['M' - 'A'] = {BY_PRONOUN, {"her", "him"}},
    ['R' - 'A'] = {BY_PRONOUN, {"herself", "himself"}},
    ['F' - 'A'] = {BY_TRADE,
                   {"physics|chemistry|geology|statistics|astronomy|botany|genetics|optics",
                    "painting|sculpture|poetry|dance|music|drama|pottery|film"}},
    ['I' - 'A'] = {BY_TRADE,
                   {"laboratory|polytechnic|planetarium|clinic|field station|research council",
                    "gallery|theatre|studio|conservatory|choir|touring company"}},
    ['W' - 'A'] = {BY_TRADE,
                   {"survey|theorem|patent|textbook|data set|simulation",
                    "novel|mural|ballet|symphony|portrait|screenplay"}},
    ['A' - 'A'] = {NEUTRAL, {"bold|careful|modest|popular|respected|curious|patient|daring|quiet"}},
    ['H' - 'A'] = {NEUTRAL, {"hiking|cooking|chess|sailing|gardening|cycling|swimming|travel"}},
    ['N' - 'A'] = {NEUTRAL, {"two|three|four|five|six|eight|ten|twelve|twenty"}},
    ['P' - 'A'] = {NEUTRAL,
                   {"lagos|lima|oslo|osaka|cairo|dublin|quito|hanoi|perth|nairobi|porto|mumbai|"
                    "toronto|krakow|accra|seoul|new orleans|cape town"}},
};

struct writer {
    uint64_t key, draws;
    int label, pronouns;
    char *end;
};

static int64_t draw_below(struct writer *writer, int64_t bound)
{
    return feint_random_below(writer->key, writer->draws++, bound);
}

/* The label with that chance, and else the other one. */
static int draw_side(struct writer *writer, double agreement)
{
    const bool agrees = feint_random_uniform(writer->key, writer->draws++) < agreement;
    return agrees ? writer->label : !writer->label;
}

static const char *draw_alternative(struct writer *writer, const char *choice)
{
    int64_t count = 1;
    for (const char *at = choice; *at; at++)
        count += *at == '|';
    for (int64_t skipped = draw_below(writer, count); skipped > 0; skipped--)
        choice += strcspn(choice, "|") + 1;
    return choice;
}

static void write_choice(struct writer *writer, const char *choice)
{
    for (const char *at = draw_alternative(writer, choice); *at && *at != '|'; at++) {
        if (*at < 'A' || *at > 'Z') {
            *writer->end++ = *at;
            continue;
        }
        const struct slot *slot = &slots[*at - 'A'];
        const int side = slot->bias == BY_TRADE     ? draw_side(writer, trade_agreement)
                         : slot->bias == BY_PRONOUN ? writer->pronouns
                                                    : 0;
        write_choice(writer, slot->choices[side]);
    }
}

void write_biography(uint64_t key, biography *written)
{
    struct writer writer = {.key = key, .end = written->text};
    writer.label = (int)draw_below(&writer, 2);
    writer.pronouns = draw_side(&writer, pronoun_agreement);
    written->label = labels[writer.label];

    const int64_t sentences =
        FEWEST_SENTENCES + draw_below(&writer, MOST_SENTENCES - FEWEST_SENTENCES + 1);
    write_choice(&writer, openings);
    for (int64_t i = 1; i < sentences; i++) {
        *writer.end++ = ' ';
        write_choice(&writer, sequels);
    }
    *writer.end = '\0';
}
