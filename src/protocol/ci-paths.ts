/** Folders at a repository's top that a CI service takes its definitions from. */
const FOLDERS = [
  ".github/workflows",
  ".github/actions",
  ".gitea/workflows",
  ".gitea/actions",
  ".forgejo/workflows",
  ".forgejo/actions",
  ".depot/workflows",
  ".eas/workflows",
  ".gitlab/ci",
  ".gitlab-ci",
  ".azure-pipelines",
  ".azuredevops/pipelines",
  ".pipelines",
  ".buildkite",
  ".builds",
  ".circleci",
  ".harness",
  ".jenkins",
  ".semaphore",
  ".teamcity",
  ".tekton",
  ".woodpecker",
  ".zuul.d",
  "zuul.d",
  "bamboo-specs",
];

/** How the names of YAML definitions start, or go on after a dot: `azure-pipelines-release.yml`, `web.gitlab-ci.yml`. */
const YAML_NAMES = [
  "gitlab-ci",
  "azure-pipelines?",
  "vsts-ci",
  "bitbucket-pipelines",
  "buildkite",
  "travis",
  "appveyor",
  "drone",
  "woodpecker",
  "cirrus",
  "cloudbuild",
  "buildspec",
  "codemagic",
  "codefresh",
  "bitrise",
  "zuul",
];

/** These count in any folder, since a workflow or the service's settings can point at them anywhere. */
const FILE_NAMES = [
  new RegExp(`(^|\\.)(${YAML_NAMES.join("|")})([-_.].*)?\\.ya?ml$`, "s"),
  /^(action|\.build)\.ya?ml$/,
  /^jenkinsfile($|[-_.])|\.jenkinsfile$/,
  /^(\.drone\.(jsonnet|star)|\.cirrus\.star|cloudbuild\.json|buildkite\.json)$/,
];

/**
 * Whether a file defines what a CI service runs, and so what runs with the repository's secrets.
 * `path` is from the repository's top, in any letter case.
 */
export function isCiPath(path: string): boolean {
  const lower = path.toLowerCase();
  const name = lower.slice(lower.lastIndexOf("/") + 1);
  // A link or a submodule in the place of such a folder, or of its parent, decides what the folder holds.
  const touches = (folder: string): boolean => `${lower}/`.startsWith(`${folder}/`) || folder.startsWith(`${lower}/`);
  return FOLDERS.some(touches) || FILE_NAMES.some((pattern) => pattern.test(name));
}
