/* Names the plugin that was running when the process crashed, or that called exit(). */
#ifndef PLUGINS_CRASH_H
#define PLUGINS_CRASH_H

/* Such a process writes one line to the file descriptor, and ends with status 1. A crash outside
 * any plugin takes its usual course. */
void report_crashes_to(int file);

/* Sets a timer that writes `line` there and exits with status 1. With 0 seconds, cancels it. */
void exit_after(unsigned seconds, const char *line);

#endif
