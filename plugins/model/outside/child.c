#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "protocol.h"

enum { READ_END, WRITE_END, MICROSECONDS_BETWEEN_LOOKS = 2000 };

/* The group's leader is a fork without an exec, so it makes only system calls. It holds none of
 * our files, which may be locks. */
static _Noreturn void lead_group(int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (setpgid(0, 0) == 0 && dup2(lifeline, STDIN_FILENO) >= 0) {
        closefrom(STDOUT_FILENO);
        if (read(STDIN_FILENO, &(char){0}, 1) <= 0)
            kill(0, SIGKILL);
    }
    _exit(1);
}

static int start_group(child *started)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    const pid_t leader = fork();
    if (leader == 0)
        lead_group(ends[READ_END]);
    const int error = leader < 0 || setpgid(leader, leader) != 0 ? errno : 0;
    close(ends[READ_END]);
    if (error) {
        close(ends[WRITE_END]);
        return error;
    }
    *started = (child){
        .group = leader, .input = -1, .output = -1, .unread = -1, .lifeline = ends[WRITE_END]};
    return 0;
}

static int spawn(child *started, char *const *arguments, const char *folder, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    posix_spawnattr_setpgroup(&attributes, started->group);
    posix_spawnattr_setsigmask(&attributes, &none);
    int error = posix_spawn_file_actions_adddup2(&actions, started->unread, STDIN_FILENO);
    error = error ? error : posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    error = error ? error : posix_spawn_file_actions_addchdir_np(&actions, folder);
    if (!error)
        error = posix_spawnp(&started->pid, *arguments, &actions, &attributes, arguments, environ);
    started->pid = error ? 0 : started->pid;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

int child_start(child *started, char *const *arguments, const char *folder)
{
    int input[2], output[2], error = start_group(started);
    if (error || pipe2(input, O_CLOEXEC) != 0)
        return error ? error : errno;
    started->unread = input[READ_END];
    started->input = input[WRITE_END];
    if (fcntl(started->input, F_SETFL, O_NONBLOCK) != 0 || pipe2(output, O_CLOEXEC) != 0)
        return errno;
    started->output = output[READ_END];
    error = spawn(started, arguments, folder, output[WRITE_END]);
    close(output[WRITE_END]);
    return error;
}

bool child_has_ended(child *which, double seconds)
{
    const double deadline = monotonic_seconds() + seconds;
    while (which->pid) {
        if (waitpid(which->pid, &which->status, WNOHANG) != 0)
            which->pid = 0;
        else if (monotonic_seconds() >= deadline)
            return false;
        else
            usleep(MICROSECONDS_BETWEEN_LOOKS);
    }
    return true;
}

void child_stop(child *stopped, double seconds)
{
    if (!stopped->group)
        return;
    close(stopped->input);
    const bool has_ended = child_has_ended(stopped, seconds);
    kill(-stopped->group, SIGKILL);
    if (!has_ended) {
        kill(stopped->pid, SIGKILL); /* it may have left the group */
        waitpid(stopped->pid, NULL, 0);
    }
    waitpid(stopped->group, NULL, 0);
    close(stopped->lifeline);
    close(stopped->unread);
    close(stopped->output);
    *stopped = (child){0};
}
