/* Figures, as an audit's sentences and tables show it. */
#ifndef SUPPORT_FIGURE_H
#define SUPPORT_FIGURE_H

typedef struct figure_text {
    char text[24];
} figure_text;

/* For points and percent. One decimal, but no number except 0 is shown as 0. NaN is "-". */
figure_text figure_round(double number);

/* The text lasts until the end of the statement. */
#define FIGURE(number) (figure_round(number).text)

/* The "s" that a noun takes after this count, if any. */
const char *plural(double count);

#endif
