#include "support/figure.h"

#include <math.h>
#include <stdio.h>

figure_text figure_round(double number)
{
    figure_text shown = {"-"};
    if (number != 0 && fabs(number) < 0.001)
        return number > 0 ? (figure_text){"<0.001"} : (figure_text){">-0.001"};
    if (!isnan(number))
        (void)snprintf(shown.text, sizeof shown.text,
                       number != 0 && fabs(number) < 0.1 ? "%.2g" : "%.1f", number);
    return shown;
}

const char *plural(double count)
{
    return count == 1 ? "" : "s";
}
