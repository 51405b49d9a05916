/* The last step of `table_build`. */
#ifndef SUPPORT_TABLE_NOTES_H
#define SUPPORT_TABLE_NOTES_H

#include "support/table.h"

/* Fills in the notes and remarks. False if memory ran out. */
bool table_annotate(table *in);

#endif
