// Runs a plan turn's program so that it cannot write to the workspace.
//
//   read-only WORKSPACE [WRITABLE_FOLDER | :OPEN_PORT]... -- PROGRAM [ARGUMENT...]
//
// Its user owns nothing there, which leaves only what the agent has opened to everyone. Landlock
// closes that too, and the sandbox's own servers, which would write on its behalf.
// On a kernel without Landlock, it refuses to run while any such file exists.
#define _GNU_SOURCE
#include <fcntl.h>
#include <ftw.h>
#include <linux/landlock.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// Before this version, Landlock lets a file be truncated.
#define LANDLOCK_WITH_TRUNCATE 3
#define LANDLOCK_WITH_TCP 4
#define TRUNCATE (1ULL << 14)
// Each right up to TRUNCATE, but for these three, is a way to write.
#define READS (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
#define WRITES ((2 * TRUNCATE - 1) & ~READS)

static void must(int succeeded, const char *action) {
  if (succeeded) return;
  perror(action);
  _exit(125);
}

static void open_port(int ruleset, __u64 access, int port) {
  struct landlock_net_port_attr rule = {access, port};
  must(!access || syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_NET_PORT, &rule, 0) == 0, "port");
}

static void write_only_under(char **folders, long version) {
  struct landlock_ruleset_attr handled = {
      .handled_access_fs = WRITES, .handled_access_net = version >= LANDLOCK_WITH_TCP ? LANDLOCK_ACCESS_NET_CONNECT_TCP : 0};
  int ruleset = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
  must(ruleset >= 0, "landlock_create_ruleset");
  for (; strcmp(*folders, "--") != 0; folders++) {
    if (**folders == ':') {
      open_port(ruleset, handled.handled_access_net, atoi(*folders + 1));
      continue;
    }
    struct landlock_path_beneath_attr rule = {WRITES, open(*folders, O_PATH | O_CLOEXEC)};
    must(syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0, *folders);
  }
  // The two ports that egress takes.
  open_port(ruleset, handled.handled_access_net, 80);
  open_port(ruleset, handled.handled_access_net, 443);
  must(syscall(SYS_landlock_restrict_self, ruleset, 0) == 0, "landlock_restrict_self");
}

static int report_if_writable(const char *path, const struct stat *status, int kind, struct FTW *place) {
  (void)status, (void)place;
  // A folder that can be entered and not listed could hide one.
  if (kind == FTW_SL || access(path, kind == FTW_DNR ? X_OK : W_OK) != 0) return 0;
  fprintf(stderr, "A plan turn could change %s, which is open to everyone. Run chmod o-w on it.\n", path);
  return 1;
}

int main(int argc, char **argv) {
  int end = 2;
  while (end < argc && strcmp(argv[end], "--") != 0) end++;
  must(end + 1 < argc, "usage");

  long version = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
  if (version >= LANDLOCK_WITH_TRUNCATE) write_only_under(argv + 2, version);
  else if (nftw(argv[1], report_if_writable, 64, FTW_PHYS) != 0)
    return 125;
  execvp(argv[end + 1], argv + end + 1);
  must(0, argv[end + 1]);
}
