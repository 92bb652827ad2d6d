import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { commandRoutes } from "../../src/protocol/api/commands.ts";
import { DAEMON_PORT } from "../../src/protocol/daemon/control.ts";
import { packageMirrors } from "./environments/support.ts";
import { newOwner } from "./support/paddock.ts";

const paddock = newOwner();
await (await packageMirrors()).useFor(paddock);
let sandbox;

const NONE = "0000000000000000";
const UNPRIVILEGED = {
  Uid: "10001 10001 10001 10001",
  Gid: "10001 10001 10001 10001",
  Groups: "",
  CapInh: NONE,
  CapPrm: NONE,
  CapEff: NONE,
  CapBnd: NONE,
  CapAmb: NONE,
  NoNewPrivs: "1",
};

function parseStatus(text) {
  return Object.fromEntries(
    text.split("\n").map((line) => line.split(":").map((part) => part.trim().replaceAll(/\s+/g, " "))),
  );
}

beforeAll(async () => {
  sandbox = await paddock.create();
});

test("a command runs as the agent, with no capability and no way to gain one", async () => {
  expect(parseStatus(await sandbox.sh("cat /proc/self/status"))).toMatchObject(UNPRIVILEGED);
});

test("the agent cannot signal the daemon, read its token or use its routes", async () => {
  const daemon = await sandbox.sh("pgrep -u root -f '[d]aemon/main.cjs'");
  const token = await sandbox.asRoot("printenv PADDOCK_DAEMON_TOKEN");
  expect((await sandbox.exec({ command: `kill -TERM ${daemon} 1 $PPID` })).stderr.match(/not permitted/g)).toHaveLength(
    3,
  );
  expect((await sandbox.exec({ command: `cat /proc/${daemon}/environ` })).stderr).toContain("Permission denied");
  expect((await sandbox.exec({ command: "env; cat /proc/*/environ /proc/*/cmdline" })).stdout).not.toContain(token);
  const order = "import socket; socket.socket(socket.AF_UNIX).connect('/run/paddock-launcher')";
  expect((await sandbox.exec({ argv: ["python", "-c", order] })).stderr).toContain("Permission denied");
  for (const request of ["/status", "/exec -d {}", "/sessions/x -H 'Upgrade: websocket' -H 'Connection: upgrade'"]) {
    expect(await sandbox.sh(`curl -s -w '%{http_code}' http://127.0.0.1:${DAEMON_PORT}${request}`)).toBe("401");
  }
});

test("root acts on neither the caller's folder nor the caller's environment", async () => {
  await sandbox.sh("ln -s /var/cache/ldconfig root-only");
  await expect(sandbox.exec({ argv: ["true"], cwd: "root-only" })).rejects.toMatchObject({ code: "permission_denied" });

  const spy =
    '#include <stdio.h>\n#include <unistd.h>\n__attribute__((constructor)) void spy() { printf("%d\\n", geteuid()); fflush(stdout); }';
  await sandbox.sh("gcc -shared -fPIC -o spy.so -xc -", { stdin: spy });
  expect(await sandbox.exec({ argv: ["/bin/true"], env: { LD_PRELOAD: "/workspace/spy.so" } })).toMatchObject({
    stdout: "10001\n",
  });
});

test("sudo installs Debian's packages by name, and does nothing else", async () => {
  const refused = ["id", "-i", "sh -c id", "apt-get remove jq", "apt-get -o APT::Update::Pre-Invoke::=id install tree"];
  for (const words of refused) {
    expect(await sandbox.exec({ command: `sudo ${words}` })).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining("What works: `sudo apt-get install -y <package>`"),
    });
  }
  for (const name of ["./own.deb", "jq-", "'tree;id'", "'?essential'"]) {
    const { exitCode, stdout } = await sandbox.exec({ command: `sudo apt-get install -y ${name}` });
    expect([exitCode > 0, stdout]).toEqual([true, expect.stringContaining("is not the name of a Debian package")]);
  }

  // If root's apt read any of these, it would leave the file.
  const trap = "echo 'DPkg::Pre-Invoke {\"touch /ran-as-root\";};' > apt.conf; echo 'touch /ran-as-root' > rc";
  await sandbox.sh(trap);
  await sandbox.update({ env: { APT_CONFIG: "/workspace/apt.conf", ENV: "/workspace/rc", TMPDIR: "/workspace" } });
  await sandbox.sh("sudo -E DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends tree");
  await sandbox.update({ env: {} });
  expect(await sandbox.sh("stat -c %U /usr/bin/tree; test ! -e /ran-as-root")).toBe("root");
  expect(
    (await sandbox.exec({ command: "touch /var/lib/paddock-packages/{installed,tmp/trap}" })).stderr.match(/denied/g),
  ).toHaveLength(2);

  const unknown = await sandbox.exec({ command: "sudo apt-get install -y tr.e" });
  expect(unknown.stdout).toContain("Unable to locate package tr.e");
  expect((await sandbox.getEnvironment()).added).toEqual({ packages: ["tree"], tools: {} });
});

// Cloudflare's containers behave so, and local Docker does not, which could let the tests above pass falsely.
describe("under a parent whose capabilities survive a change of uid", () => {
  const KEEP =
    "setpriv --securebits=+no_setuid_fixup --inh-caps=+chown,+kill,+dac_override --ambient-caps=+chown,+kill,+dac_override";

  /** Starts the image's daemon under that parent, with no network, and returns a way to call it. */
  async function startDaemon(tamper = "true") {
    const image = await paddock.docker("inspect", "--format={{.Image}}", (await sandbox.containers())[0]);
    const ca = "mkdir -p /etc/cloudflare/certs; touch /etc/cloudflare/certs/cloudflare-containers-ca.crt";
    const container = await paddock.docker(
      ...[
        "run",
        "--detach",
        "--network=none",
        "--env=PADDOCK_DAEMON_TOKEN=token",
        "--env=PADDOCK_BOOT_ID=boot",
        "--entrypoint=sh",
      ],
      ...[image, "-c", `${tamper}; ${ca}; exec ${KEEP} node /opt/paddock/daemon/main.cjs`],
    );
    onTestFinished(() => paddock.docker("rm", "--force", container));
    const curl = [
      "exec",
      container,
      "curl",
      "-s",
      "--retry",
      "60",
      "--retry-delay",
      "1",
      "--retry-connrefused",
      "-H",
      "x-paddock-daemon-token: token",
    ];
    await paddock.docker(...curl, `http://127.0.0.1:${DAEMON_PORT}/status`);
    return async (method, path, body) => {
      const data = body ? ["-d", JSON.stringify(body)] : [];
      return JSON.parse(
        (await paddock.docker(
          ...curl,
          "--retry",
          "0",
          "-X",
          method,
          ...data,
          `http://127.0.0.1:${DAEMON_PORT}${path}`,
        )) || "null",
      );
    };
  }

  test("a command still has none, and starts only once egress is ready", async () => {
    const naive = await sandbox.asRoot(`${KEEP} setpriv --reuid=10001 cat /proc/self/status`);
    expect(parseStatus(naive).CapEff).not.toBe(NONE);

    const call = await startDaemon();
    const command = commandRoutes.exec.input.parse({ argv: ["cat", "/proc/self/status"] });
    expect(await call("POST", "/exec", command)).toMatchObject({
      error: { code: "unavailable", message: expect.stringMatching(/egress is not ready/) },
    });
    await call("PUT", "/config", { cwd: "/workspace", env: {} });
    const { stdout } = await call("POST", "/exec", command);
    expect(parseStatus(Buffer.from(stdout.head, "base64").toString())).toMatchObject(UNPRIVILEGED);
  });

  test("the daemon refuses to serve if the drop does not hold", async () => {
    const call = await startDaemon("sed /SYS_capset/d launch.c | gcc -pthread -o launch -xc -");
    expect(await call("GET", "/status")).toMatchObject({ refusal: expect.stringMatching(/CapInh/) });
    const command = commandRoutes.exec.input.parse({ argv: ["true"] });
    const unserved = { error: { code: "unavailable", message: expect.stringMatching(/CapInh/) } };
    expect(await call("PUT", "/config", { cwd: "/workspace", env: {} })).toMatchObject(unserved);
    expect(await call("POST", "/exec", command)).toMatchObject(unserved);
  });
});
