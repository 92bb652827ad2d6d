// Starts the programs of a sandbox's users. It holds only what Node cannot do:
//
// - Each has a subreaper above it, so every descendant stays findable, whatever group or session it joins.
// - It gives the program real pipes. Node's are sockets, on which `> /dev/stderr` fails.
// - Or it gives the program a terminal, and relays that as it would the pipes.
// - It tells an exit from a signal, and a failure to start from both.
// - It forks in a tenth of the time that the daemon would take.
//
//   launch SOCKET
//
// For each program the daemon connects to SOCKET five times, and sends a `struct order` on each connection. The launcher
// forks a supervisor, which has the five as its descriptors 0 to 4.
// The command comes on descriptor 4, each word ended by a NUL: CWD [NAME=value...] -- PROGRAM [ARGUMENT...]
// That keeps it out of `ps` and `pgrep -f`, and root never reads it.
// The supervisor reports on descriptor 3, a JSON object a line, and ends when the last descendant has.
// Each `struct winsize` that it reads there resizes the terminal.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <poll.h>
#include <pthread.h>
#include <pty.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#define REPORT_FD 3
#define COMMAND_FD 4
#define CONNECTIONS 5
#define MAX_PROCESSES 4096
// More reads than it takes to empty a terminal, which holds 64 KiB and gives 4 KiB at a time.
#define TERMINAL_READS 64

// With no rows, the program gets pipes and no terminal.
struct order { uint32_t serial, user, group, rows, columns; };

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
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, NULL);
  tell_supervisor(STARTED, 0);
  execvp(args[1], args + 1);
  // Only here does the kernel say that the user has too many processes.
  return tell_supervisor(errno == EAGAIN ? DROP : PROGRAM, errno), 127;
}

// On Cloudflare a change of user keeps root's capabilities, so each set is emptied. `daemon/launch/privilege-check.ts` checks it.
static void drop_privileges(uid_t user, gid_t group) {
  // When memory runs out, the kernel takes these before the daemon.
  int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
  must(write(score, "1000", 4) == 4, "oom_score_adj");
  must(setrlimit(RLIMIT_NPROC, &(struct rlimit){MAX_PROCESSES, MAX_PROCESSES}) == 0, "setrlimit");

  for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++)
    must(prctl(PR_CAPBSET_DROP, capability) == 0, "bounding set");
  must(setgroups(0, NULL) == 0 && setresgid(group, group, group) == 0 && setresuid(user, user, user) == 0, "user");
  // The ambient set is emptied with the other three.
  struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
  must(syscall(SYS_capset, &self, (struct __user_cap_data_struct[_LINUX_CAPABILITY_U32S_3]){0}) == 0, "capset");
  must(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0, "no_new_privs");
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

static int refuse(int report, struct progress progress) {
  const char *stages[] = {"drop", "cwd", "program"};
  dprintf(report, "{\"type\":\"refused\",\"stage\":\"%s\",\"errno\":%d}\n", stages[progress.stage], progress.error);
  return 125;
}

// The life of a supervisor.
static int run(struct order order) {
  signal(SIGCHLD, SIG_DFL);
  must(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0, "subreaper");

  static struct streams streams;
  int terminal = order.rows > 0;
  streams = terminal ? open_terminal(order.user, (struct winsize){order.rows, order.columns, 0, 0}) : open_pipes(order.user);
  int progress_pipe[2];
  must(pipe2(progress_pipe, O_CLOEXEC) == 0, "pipe");

  // The thread comes first: where no more can be had, no program must be left without its supervisor.
  pthread_t feeder;
  struct progress progress = {DROP, 0};
  pid_t program = pthread_create(&feeder, NULL, feed_stdin, &streams.ours[0]) == 0 ? fork() : -1;
  if (program < 0) return refuse(REPORT_FD, progress);
  if (program == 0) {
    if (terminal) must(login_tty(streams.theirs[0]) == 0, "login_tty");
    else setsid(), dup2(streams.theirs[0], 0), dup2(streams.theirs[1], 1), dup2(streams.theirs[2], 2);
    dup2(progress_pipe[1], REPORT_FD);
    close_range(COMMAND_FD + 1, ~0U, 0);
    drop_privileges(order.user, order.group);
    _exit(enter(read_command()));
  }
  close(progress_pipe[1]), close(COMMAND_FD);
  // A terminal stays open here, so that it does not hang up on a program that only closes its descriptors.
  for (int fd = 0; fd <= 2 && !terminal; fd++) close(streams.theirs[fd]);

  while (read(progress_pipe[0], &progress, sizeof progress) > 0) {}
  if (progress.stage == STARTED) dprintf(REPORT_FD, "{\"type\":\"started\",\"pid\":%d,\"supervisor\":%d}\n", program, getpid());
  else refuse(REPORT_FD, progress);

  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGCHLD);
  return supervise(program, signalfd(-1, &endings, 0), streams.ours[1], streams.ours[2], terminal);
}

static void fork_supervisor(struct order order, int *connections) {
  pid_t supervisor = fork();
  if (supervisor < 0) refuse(connections[REPORT_FD], (struct progress){DROP, errno});
  if (supervisor != 0) return;
  for (int fd = 0; fd < CONNECTIONS; fd++) dup2(connections[fd], fd);
  close_range(CONNECTIONS, ~0U, 0);
  _exit(run(order));
}

static void close_all(int *descriptors, int *count) {
  while (*count > 0) close(descriptors[--*count]);
}

// Only root can connect to it.
static int listen_at(const char *path) {
  struct sockaddr_un address = {.sun_family = AF_UNIX};
  strncpy(address.sun_path, path, sizeof address.sun_path - 1);
  int listener = socket(AF_UNIX, SOCK_STREAM, 0);
  unlink(path);
  must(bind(listener, (struct sockaddr *)&address, sizeof address) == 0, "bind");
  must(chmod(path, 0600) == 0 && listen(listener, SOMAXCONN) == 0, "listen");
  return listener;
}

int main(int argc, char **argv) {
  must(argc == 2, "usage");
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, NULL);
  // The kernel reaps the supervisors, and ends the launcher with its daemon.
  signal(SIGCHLD, SIG_IGN);
  must(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0, "pdeathsig");

  int listener = listen_at(argv[1]);
  // With descriptors 0 to 4 taken, no connection is in the way of another.
  must(dup2(listener, COMMAND_FD) >= 0 && write(1, "listening\n", 10) > 0, "start");

  int connections[CONNECTIONS], count = 0;
  for (uint32_t serial = 0;;) {
    struct order order;
    int connection = accept(listener, NULL, NULL);
    if (recv(connection, &order, sizeof order, MSG_WAITALL) != sizeof order) {
      close(connection);
      continue;
    }
    // The daemon may have failed to make all five connections of the last order.
    if (order.serial != serial) close_all(connections, &count);
    serial = order.serial;
    connections[count++] = connection;
    if (count < CONNECTIONS) continue;
    fork_supervisor(order, connections);
    close_all(connections, &count);
  }
}
