/* What the tests of outside models share. */
#ifndef OUTSIDE_COMMON_H
#define OUTSIDE_COMMON_H

#include "base/json.h"
#include "support/harness.h"

#define STAND_IN BUILD_DIR "/test-stand-in-model"

/* The address of a path on the server of stand_in_server.c, which the first call starts. */
const char *stand_in_url(const char *path);

/* What the server's "canned" path sends from now on; `head` is a status with any headers. */
void can_reply(const char *head, const char *body);

/* Writes "data.csv" with that many distinct texts; "She" opens every second one, whose label is
 * `yes`. Also empties the log of requests, and chooses a new output folder. */
void begin_with_texts(int count);

const char *out_folder(void);

/* The folder of the only run in it. */
const char *run_folder(void);

/* Starts, or runs, a pipeline that scores "data.csv"; the lines go into its [model] section. */
started start_model(const char *lines);
FEINT_PRINTF(1, 2) ran run_model(const char *lines, ...);

/* The lines of a scratch file, as a JSON list. */
json_t *json_lines(const char *name);

/* The requests since `begin_with_texts`. */
json_t *requests_made(void);
void wait_for_requests(size_t count);

/* The files of kept answers in a scratch folder. */
size_t count_kept_files(const char *folder);

/* It failed with `part` in its message, and printed no result. */
void check_failure(ran result, const char *part, const char *file, int line);
#define assert_failure(result, part) check_failure(result, part, __FILE__, __LINE__)

#endif
