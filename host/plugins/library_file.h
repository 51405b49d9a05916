/* What a library's file shows without being loaded. */
#ifndef PLUGINS_LIBRARY_FILE_H
#define PLUGINS_LIBRARY_FILE_H

#include <feint/abi.h>
#include <stdbool.h>

/* Whether it ends before its header says. The dynamic linker would crash on such a file. */
bool library_is_cut_short(const char *path);

/* Fails with the name of any symbol that its author exports besides feint_entry. */
feint_status library_check_exports(const char *path);

#endif
