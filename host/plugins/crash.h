/* Names the plugin that was running when the process crashed, or that called exit(). */
#ifndef PLUGINS_CRASH_H
#define PLUGINS_CRASH_H

/* Such a process writes one line to the file descriptor, and ends with status 1. A crash outside
 * any plugin takes its usual course. */
void report_crashes_to(int file);

/* The process ends in the same way after so many seconds, with this line, unless a call with 0
 * comes first. */
void give_up_after(unsigned seconds, const char *line);

#endif
