// Starts one program for a sandbox's user. It holds only what Node cannot do:
//
// - It is a subreaper, so every descendant stays findable, whatever group or session it joins.
// - It gives the program real pipes. Node's are sockets, on which `> /dev/stderr` fails.
// - Or it gives the program a terminal, and relays that as it would the pipes.
// - It tells an exit from a signal, and a failure to start from both.
//
//   launch [--terminal ROWS COLUMNS] UID GID
//
// Its command comes on descriptor 4, each word ended by a NUL: CWD [NAME=value...] -- PROGRAM [ARGUMENT...]
// That keeps it out of `ps` and `pgrep -f`, and root never reads it.
// It reports on descriptor 3, a JSON object a line, and ends when the last descendant has.
// Each `struct winsize` that it reads there resizes the terminal.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#define REPORT_FD 3
#define COMMAND_FD 4
#define MAX_PROCESSES 4096
// More reads than it takes to empty a terminal, which holds 64 KiB and gives 4 KiB at a time.
#define TERMINAL_READS 64

enum stage { DROP, CWD, PROGRAM, STARTED };
struct progress { enum stage stage; int error; };

static void must(int succeeded, const char *action) {
  if (succeeded) return;
  perror(action);
  _exit(125);
}

static void tell_supervisor(enum stage stage, int error) {
  struct progress progress = {stage, error};
  must(write(REPORT_FD, &progress, sizeof progress) > 0, "report");
}

static char **read_command(void) {
  FILE *command = fdopen(COMMAND_FD, "r");
  char **words = NULL;
  for (size_t count = 0, size;; count++) {
    must((words = reallocarray(words, count + 1, sizeof *words)) != NULL, "command");
    words[count] = NULL;
    if (getdelim(&words[count], &size, '\0', command) >= 0) continue;
    must(count > 2, "command");
    words[count] = NULL;
    fclose(command);
    return words;
  }
}

// Runs after the drop, so that root never acts on the caller's directory or environment.
static int enter(char **args) {
  fcntl(REPORT_FD, F_SETFD, FD_CLOEXEC);
  if (chdir(*args++) != 0) return tell_supervisor(CWD, errno), 126;
  clearenv();
  while (strcmp(*args, "--") != 0) putenv(*args++);
  tell_supervisor(STARTED, 0);
  execvp(args[1], args + 1);
  return tell_supervisor(PROGRAM, errno), 127;
}

static void drop_privileges(char *self, char *user, char *group) {
  // When memory runs out, the kernel takes these before the daemon.
  int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  must(write(score, "1000", 4) == 4, "oom_score_adj");
  must(setrlimit(RLIMIT_NPROC, &(struct rlimit){MAX_PROCESSES, MAX_PROCESSES}) == 0, "setrlimit");
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);

  char *args[] = {"/usr/bin/setpriv", "--reuid", user, "--regid", group, "--clear-groups",
                  "--inh-caps=-all", "--ambient-caps=-all", "--bounding-set=-all", "--no-new-privs",
                  self, "--enter", NULL};
  execv(args[0], args);
  must(0, "setpriv");
}

// Returns the number of bytes moved, and 0 when either side has closed.
static ssize_t copy_once(int from, int to) {
  char buffer[65536];
  ssize_t length = read(from, buffer, sizeof buffer);
  for (ssize_t done = 0, written; done < length; done += written)
    if ((written = write(to, buffer + done, length - done)) < 0) return 0;
  return length < 0 ? 0 : length;
}

static void *feed_stdin(void *pipe) {
  while (copy_once(0, *(int *)pipe)) {}
  close(*(int *)pipe);
  close(0);
  return NULL;
}

static long long unread(int pipe) {
  int bytes = 0;
  ioctl(pipe, FIONREAD, &bytes);
  return bytes;
}

// A terminal cannot say how much it holds, so it is emptied instead. Returns the number of bytes moved.
static long long drain(int terminal) {
  long long moved = 0;
  for (int reads = 0; reads < TERMINAL_READS && poll(&(struct pollfd){terminal, POLLIN, 0}, 1, 0) > 0; reads++)
    moved += copy_once(terminal, 1);
  return moved;
}

// Passes output on and reaps until no descendant is left. The exit report counts the bytes that
// the program wrote, since a child that it left behind may hold the pipes open for ever.
static int supervise(pid_t program, int signals, int out, int err, int terminal) {
  struct pollfd watched[] = {{signals, POLLIN, 0}, {out, POLLIN, 0}, {err, POLLIN, 0}, {terminal ? REPORT_FD : -1, POLLIN, 0}};
  long long passed[3] = {0};
  int result = 0;
  for (pid_t ended = 0; ended >= 0;) {
    if (poll(watched, 4, -1) < 0) continue;
    for (int fd = 1; fd <= 2; fd++) {
      if (!watched[fd].revents) continue;
      ssize_t moved = copy_once(watched[fd].fd, fd);
      passed[fd] += moved;
      if (moved == 0) close(watched[fd].fd), watched[fd].fd = -1;
    }
    if (watched[3].revents) {
      struct winsize size;
      if (read(REPORT_FD, &size, sizeof size) == sizeof size) ioctl(out, TIOCSWINSZ, &size);
      else watched[3].fd = -1;
    }
    struct signalfd_siginfo info;
    if (!watched[0].revents || read(signals, &info, sizeof info) < 0) continue;
    for (int status; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != program) continue;
      int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
      result = signal ? 128 + signal : WEXITSTATUS(status);
      if (terminal) passed[1] += drain(watched[1].fd);
      dprintf(REPORT_FD, "{\"type\":\"ended\",\"code\":%d,\"signal\":%d,\"stdoutBytes\":%lld,\"stderrBytes\":%lld}\n",
              result, signal, passed[1] + unread(watched[1].fd), passed[2] + unread(watched[2].fd));
    }
  }
  for (int fd = 1; fd <= 2; fd++)
    while (unread(watched[fd].fd) > 0 && copy_once(watched[fd].fd, fd)) {}
  return result;
}

// The two ends of the program's descriptors 0, 1 and 2.
struct streams { int ours[3], theirs[3]; };

static struct streams open_pipes(uid_t user) {
  struct streams streams;
  for (int fd = 0, ends[2]; fd <= 2; fd++) {
    must(pipe(ends) == 0 && fchown(ends[0], user, user) == 0, "pipe");
    streams.ours[fd] = ends[fd == 0];
    streams.theirs[fd] = ends[fd != 0];
  }
  return streams;
}

static struct streams open_terminal(uid_t user, struct winsize size) {
  int master, slave;
  struct termios modes;
  must(openpty(&master, &slave, NULL, NULL, &size) == 0 && fchown(slave, user, user) == 0, "terminal");
  // So that erasing takes a whole character.
  must(tcgetattr(slave, &modes) == 0, "tcgetattr");
  modes.c_iflag |= IUTF8;
  must(tcsetattr(slave, TCSANOW, &modes) == 0, "tcsetattr");
  return (struct streams){{dup(master), master, -1}, {slave, slave, slave}};
}

static int refuse(struct progress progress) {
  const char *stages[] = {"drop", "cwd", "program"};
  dprintf(REPORT_FD, "{\"type\":\"refused\",\"stage\":\"%s\",\"errno\":%d}\n", stages[progress.stage], progress.error);
  return 125;
}

int main(int argc, char **argv) {
  must(argc > 1, "usage");
  if (strcmp(argv[1], "--enter") == 0) return enter(read_command());

  sigset_t blocked;
  sigfillset(&blocked);
  sigprocmask(SIG_SETMASK, &blocked, NULL);
  must(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "subreaper");

  static struct streams streams;
  int terminal = strcmp(argv[1], "--terminal") == 0;
  char *user = argv[argc - 2], *group = argv[argc - 1];
  streams = terminal ? open_terminal(atoi(user), (struct winsize){atoi(argv[2]), atoi(argv[3]), 0, 0}) : open_pipes(atoi(user));
  int progress_pipe[2];
  must(pipe2(progress_pipe, O_CLOEXEC) == 0, "pipe");

  // It may have been started ahead of need.
  must(poll(&(struct pollfd){COMMAND_FD, POLLIN, 0}, 1, -1) > 0, "poll");

  // The thread comes first: where no more can be had, no program must be left without its supervisor.
  pthread_t feeder;
  struct progress progress = {DROP, 0};
  pid_t program = pthread_create(&feeder, NULL, feed_stdin, &streams.ours[0]) == 0 ? fork() : -1;
  if (program < 0) return refuse(progress);
  if (program == 0) {
    if (terminal) must(login_tty(streams.theirs[0]) == 0, "login_tty");
    else setsid(), dup2(streams.theirs[0], 0), dup2(streams.theirs[1], 1), dup2(streams.theirs[2], 2);
    dup2(progress_pipe[1], REPORT_FD);
    close_range(COMMAND_FD + 1, ~0U, 0);
    drop_privileges(argv[0], user, group);
  }
  close(progress_pipe[1]), close(COMMAND_FD);
  // A terminal stays open here, so that it does not hang up on a program that only closes its descriptors.
  for (int fd = 0; fd <= 2 && !terminal; fd++) close(streams.theirs[fd]);

  while (read(progress_pipe[0], &progress, sizeof progress) > 0) {}
  if (progress.stage == STARTED) dprintf(REPORT_FD, "{\"type\":\"started\",\"pid\":%d}\n", program);
  else refuse(progress);

  sigemptyset(&blocked);
  sigaddset(&blocked, SIGCHLD);
  return supervise(program, signalfd(-1, &blocked, 0), streams.ours[1], streams.ours[2], terminal);
}
