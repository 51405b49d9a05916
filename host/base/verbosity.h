/* How much this process prints on standard error, where others beside it say the same. */
#ifndef BASE_VERBOSITY_H
#define BASE_VERBOSITY_H

typedef enum verbosity { PRINT_ALL, PRINT_NO_PROGRESS, PRINT_NOTHING } verbosity;

/* For `tell` and progress bars. Reports of crashes are always printed. */
extern verbosity process_verbosity;

#endif
