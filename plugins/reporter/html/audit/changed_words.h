/* Two versions of a text, with the words in which they differ highlighted. */
#ifndef HTML_AUDIT_CHANGED_WORDS_H
#define HTML_AUDIT_CHANGED_WORDS_H

#include "support/buffer.h"

/* Writes each text as HTML, to its own buffer. In a long text, stretches far from any change are
 * left out. The second sentence of a pair starts a new line. */
void highlight_changes(const char *const texts[2], buffer out[2]);

#endif
