/* Makes one write, fsync or rename go wrong, in whichever of feint's processes reaches it.
 *
 * FAULT_COUNTER is a file that grows by a byte with each such call, FAULT_AT the call that goes
 * wrong, counted from 1, and FAULT how: "full" fails it and all later ones as a full disk does,
 * "error" fails it alone, and "kill" kills the process before it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

ssize_t __real_write(int file, const void *bytes, size_t length);
int __real_fsync(int file);
int __real_rename(const char *from, const char *to);
ssize_t __wrap_write(int file, const void *bytes, size_t length);
int __wrap_fsync(int file);
int __wrap_rename(const char *from, const char *to);

static bool goes_wrong(void)
{
    const char *path = getenv("FAULT_COUNTER"), *at = getenv("FAULT_AT"), *fault = getenv("FAULT");
    if (!path || !at || !fault)
        abort();
    const int counter = open(path, O_WRONLY | O_APPEND | O_CREAT, 0600);
    if (__real_write(counter, ".", 1) != 1)
        abort();
    const long past = lseek(counter, 0, SEEK_CUR) - strtol(at, NULL, 10);
    close(counter);
    if (past == 0 && strcmp(fault, "kill") == 0)
        (void)raise(SIGKILL);
    errno = strcmp(fault, "full") == 0 ? ENOSPC : EIO;
    return errno == ENOSPC ? past >= 0 : past == 0;
}

ssize_t __wrap_write(int file, const void *bytes, size_t length)
{
    /* Pipes and files in memory are on no disk. */
    struct stat about;
    const bool on_disk = file > STDERR_FILENO && fstat(file, &about) == 0 &&
                         S_ISREG(about.st_mode) && about.st_nlink > 0;
    return on_disk && goes_wrong() ? -1 : __real_write(file, bytes, length);
}

int __wrap_fsync(int file)
{
    return goes_wrong() ? -1 : __real_fsync(file);
}

int __wrap_rename(const char *from, const char *to)
{
    return goes_wrong() ? -1 : __real_rename(from, to);
}
