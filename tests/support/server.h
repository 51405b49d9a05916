/* An HTTP server on the loopback interface, in a child process that ends with the test program. */
#ifndef SUPPORT_SERVER_H
#define SUPPORT_SERVER_H

/* "http://127.0.0.1:PORT". The first call starts it, and turns proxies off. */
const char *server_url(void);

/* Answers `path` from now on. `head` is a status with any headers, such as
 * "302 Found\r\nLocation: /b"; unless it has a Content-Length, the body's is added. Any other path
 * gets a 404. */
void serve(const char *path, const char *head, const char *body);

/* The requests since the last call, a line each: "GET /path", then " with credentials" if it had an
 * Authorization header. */
const char *server_requests(void);

#endif
