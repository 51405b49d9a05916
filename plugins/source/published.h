/* Where the files of Pruthi et al. (2020) are published. Each list ends in NULL. */
#ifndef SOURCE_PUBLISHED_H
#define SOURCE_PUBLISHED_H

#include <feint/source.h>

extern const feint_published_file *const gender_files[];
extern const feint_published_file *const occupation_files[];
extern const feint_published_file *const sst_wiki_files[];
extern const feint_published_file *const multi30k_files[];

#endif
