/* A model for the tests, as a program or as a server. Both work in the current folder, and add each
 * request to the file REQUEST_LOG before they answer. */
#ifndef OUTSIDE_STAND_IN_H
#define OUTSIDE_STAND_IN_H

#include <jansson.h>

#define REQUEST_LOG "requests.jsonl"

/* Logs the request, and gives how many requests the log then holds. `*repeats` gets how many of the
 * earlier ones were the same. */
int log_request(const char *line, int *repeats);

/* The answer to {"texts": [...]}, for free(). The manner is
 * - "toy": `yes` has 0.8 if the text holds "She" or "she", and else 0.3;
 * - "noisy": the same for every text, but drawn anew each time;
 * - "flipping": 0.9 for every text, but 0.1 on 3% of the occasions;
 * - "native": the run in the folder "native". */
char *answer_texts(const char *manner, const char *request, int occasion);

/* Prints its port, and serves on the loopback interface until its parent ends. */
_Noreturn void serve_forever(void);

#endif
