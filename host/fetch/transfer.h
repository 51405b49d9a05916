/* HTTP and HTTPS, through libcurl. */
#ifndef FETCH_TRANSFER_H
#define FETCH_TRANSFER_H

#include "fetch/pin.h"

enum {
    HTTP_UNAUTHORIZED = 401,
    HTTP_FORBIDDEN = 403,
    HTTP_NOT_FOUND = 404,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_TOO_MANY_REQUESTS = 429,
};

typedef struct request {
    const char *url;
    const char *token;  /* may be NULL; a redirect to another server does not get it */
    long stall_seconds; /* of silence, after which it fails; 0 for the default */
    bool is_patient;    /* it tries again five times over 23 seconds, not twice within one */
    long answer;        /* set to the last HTTP status, or 0 if none came */
} request;

/* Stores the body at `path`, whole and as `wanted` says, or not at all. */
feint_status transfer_download(request *asked, const pin *wanted, const char *label,
                               const char *path);

/* Asks for headers alone, and follows redirects until `take` has returned true. It gets each header
 * line, and "" at the end of each answer. */
feint_status transfer_headers(request *asked, bool (*take)(const char *line, void *context),
                              void *context);

#endif
