/* A program's arguments as the items of a list in a pipeline. An item stands for itself, unless it
 * has the form $'...', in which \xHH stands for a byte, and \n, \t, \r, \\ and \' are as in C. That
 * form spells what a list cannot hold, such as a line end or an empty argument. */
#ifndef SUPPORT_ARGUMENT_H
#define SUPPORT_ARGUMENT_H

#include "support/buffer.h"

/* Adds the value of a list whose items give back exactly these arguments, which end in NULL. */
void arguments_spell(buffer *to, const char *const *arguments);

/* Turns an item into its argument, in place. False if an escape is wrong. */
bool argument_read(char *item);

#endif
