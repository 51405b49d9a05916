/* Lines of an audit on standard output. Users' text stays text: see `buffer_escape`. */
#ifndef AUDIT_TERMINAL_H
#define AUDIT_TERMINAL_H

#include <feint/abi.h>

enum { LINE_WIDTH = 98 };

FEINT_PRINTF(1, 2) void print_line(const char *format, ...);

/* Broken at spaces, with every line indented. */
FEINT_PRINTF(2, 3) void print_paragraph(int indent, const char *format, ...);

/* The width to give printf so that a text fills `columns`, however many bytes its letters take. */
int padded_width(const char *text, int columns);

#endif
