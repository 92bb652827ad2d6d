import { type ErrorCode, STATUS_OF } from "../../src/protocol/errors.ts";
import type { TaskCode } from "../../src/protocol/tasks/task.ts";
import { table } from "./table.ts";

type Advice = readonly [meaning: string, wayOut: string];

const CALLS: Record<ErrorCode, Advice> = {
  invalid_argument: ["A field is missing, unknown or wrong.", "Correct the field that the message names."],
  invalid_path: ["A path cannot be used, as when a folder would move into itself.", "Give another path."],
  invalid_env: ["A variable's name is not allowed.", "Use letters, digits and underscores."],
  program_not_found: [
    "The sandbox has no such program.",
    "Give its full path, or add it to the [environment](environments.md).",
  ],
  cwd_not_found: ["The folder to run in does not exist.", "Make the folder, or give another `cwd`."],
  not_a_directory: ["A path goes through a file as if it were a folder.", "Correct the path."],
  is_a_directory: ["The call needs a file, and the path is a folder.", "Name a file, or use the calls for archives."],
  unauthorized: ["The token is missing, wrong, revoked or expired.", "Run `paddock auth`, or set `PADDOCK_TOKEN`."],
  forbidden: [
    "Your role or token may not do this, or the owner's policy forbids it.",
    "Ask an admin for the [role](teams.md#roles) or the [limit](policy.md#limits) that the message names.",
  ],
  path_escape: [
    "A path leads out of the workspace, by its name or through a link.",
    "Stay inside the workspace, or read the file with a command.",
  ],
  permission_denied: ["The agent's user may not open or run this file.", "Change its mode with `chmod`."],
  egress_denied: [
    "No rule of the sandbox allows this request.",
    "`paddock audit <name> --denied` shows the host, and `paddock allow` lets it through.",
  ],
  ci_change_refused: [
    "The push changes a CI definition, which would run with the repository's secrets.",
    "Read the diff, then push again with `--allow-ci-changes`.",
  ],
  not_found: ["There is no such thing, or it belongs to another owner.", "Check the name, and `paddock auth status`."],
  timed_out: ["The call waited too long, as for an upload that has stalled.", "Try again."],
  conflict: [
    "The call does not fit how things stand: a name is taken, a file has changed, or a merge is unfinished. A failed `If-Match` has the status 412.",
    "Read the current state, and then decide again.",
  ],
  cursor_expired: ["What follows this cursor is no longer kept.", "Read again without a cursor."],
  too_large: ["The input is past a size limit.", "Send less at a time. [Limits](limits.md) has each size."],
  range_not_satisfiable: ["The range begins after the file's end.", "Ask for a range inside the file."],
  unsupported: ["Paddock, or this agent, cannot do what was asked.", "The message names what to do instead."],
  missing_credential: [
    "The model's provider or the git host has no key.",
    "Store one with `paddock providers key <name>`, or connect GitHub.",
  ],
  repository_not_found: [
    "The git host has no such repository, or hides it from the token.",
    "Check the name, and that the token or the app covers the repository.",
  ],
  repository_moved: ["The repository was renamed or transferred.", "Use the new name, which is in the message."],
  ref_not_found: ["The repository has no such branch, tag or commit.", "Push it, or give another `ref`."],
  credential_refused: [
    "The host refused the credential, or wanted one and got none.",
    "Store a credential that has the rights which the message names.",
  ],
  git_failed: ["git failed in the sandbox.", "The message has git's own words. `paddock shell` lets you look."],
  setup_failed: [
    "A package, a tool, the set-up command or a service failed.",
    "Correct `paddock.json`, and try it with `paddock env check`.",
  ],
  limit_exceeded: [
    "A quota or a count is full, such as the number of running sandboxes.",
    "Delete something or put it to sleep, or have the owner's quota raised.",
  ],
  budget_exceeded: ["The budget is spent.", "Raise it with `paddock budget`. [Usage](usage.md) lists the budgets."],
  rate_limited: ["Too many calls came too quickly, to Paddock or to the git host.", "Wait, and try again."],
  internal: ["Paddock itself has a fault.", "Report it, with the lines from the Worker's log."],
  upstream_failed: [
    "A host that Paddock called for you gave no usable answer.",
    "Check that the host is up, and that the rule's `upstream` is right.",
  ],
  unavailable: [
    "The server or the container cannot be reached just now.",
    "Try again. The typed client does so by itself.",
  ],
  interrupted: [
    "A sleep, a crash or a deploy cut the call off. It may have taken effect.",
    "Look at the result before you repeat a call that changes something.",
  ],
  save_failed: [
    "The sandbox could not be saved. It runs on, and its last good save is kept.",
    "Paddock tries again by itself. `saveFailure` on the sandbox has the cause.",
  ],
  disk_full: ["The sandbox's disk is full.", "Delete files, or give it a larger `instance`."],
};

const FOLLOW_UP = "Send a follow-up with `paddock continue`.";

const TASKS: Record<TaskCode, Advice> = {
  approval_needed: ["The agent asks whether it may act.", "Answer in the console, or with `paddock answer`."],
  answer_needed: ["The agent has a question.", "Answer in the console, or with `paddock answer`."],
  budget_exceeded: ["The budget is spent.", "Raise it with `paddock budget`. A task then goes on by itself."],
  egress_denied: [
    "The install failed after it was denied a host.",
    "Allow the host with `paddock allow`. The task then goes on by itself.",
  ],
  ci_changes: [
    "The diff changes a CI definition.",
    "Read the diff, then run `paddock push <task> --allow-ci-changes`.",
  ],
  setup_failed: [
    "The clone, the environment or the install failed.",
    "Correct it, and try it with `paddock env check`.",
  ],
  check_not_found: ["The check's program or npm script does not exist.", "Correct the check."],
  check_failed: [
    "The check still fails after the agent's last fix.",
    "Send a follow-up, or deliver it as it is with `paddock push`.",
  ],
  work_unfinished: ["The agent left half a merge, conflict markers or files that cannot be read.", FOLLOW_UP],
  delivery_failed: ["The push or the pull request was refused.", "Mend the cause, then run `paddock push`."],
  timed_out: ["The task has used up its time.", "Send a follow-up with a longer `--timeout`."],
  sandbox_failed: ["A sandbox would not start.", FOLLOW_UP],
  missing_credential: ["The provider has no key.", "Store one with `paddock providers key <name>`."],
  provider_error: [
    "The provider refused the call, or kept failing.",
    "The reason has its status. Check the key, the model's name and your credit.",
  ],
  invalid_answer: ["The agent's answer does not fit the turn's `schema`.", "Ask again, or loosen the schema."],
  container_lost: ["The container crashed, did not start or was rolled back.", "Send the prompt again."],
  sandbox_slept: [
    "Someone put the sandbox to sleep.",
    "Send the prompt again. `paddock turns` still has a queued one.",
  ],
  limit_exceeded: [
    "The prompt's images do not fit, or too many sandboxes are running.",
    "Send fewer images, or put a sandbox to sleep.",
  ],
  agent_error: [
    "The agent's program could not start, or it died.",
    "Send the prompt again. If it ran out of memory, use a larger `instance`.",
  ],
};

export function errorsPage(): string {
  const calls = Object.entries(CALLS).map(([code, advice]) => [
    `\`${code}\``,
    String(STATUS_OF[code as ErrorCode]),
    ...advice,
  ]);
  const tasks = Object.entries(TASKS).map(([code, advice]) => [`\`${code}\``, ...advice]);
  return `# Errors

\`\`\`json
{ "error": { "code": "ref_not_found", "message": "https://github.com/acme/site has no branch, tag or commit \\"mian\\". Its default branch is main." } }
\`\`\`

Every error has a \`code\` for programs, and a \`message\` that tells a person the cause. If you have a symptom and no code, see [troubleshooting](troubleshooting.md).

## Calls

The API replies with the body above. The typed client throws it as a \`PaddockError\`, and the command line prints it with \`--json\`.

${table(["Code", "Status", "What happened", "The way out"], calls)}

## Tasks and turns

A task that is \`waiting\` or \`failed\`, and a turn that is \`failed\`, has one of these as its \`code\`. Its \`reason\` has the details. The work so far is kept.

${table(["Code", "What happened", "The way out"], tasks)}`;
}
