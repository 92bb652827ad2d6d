import { expect, test } from "vitest";
import { isCiPath } from "../../../src/protocol/ci-paths.ts";

test.each([
  ".github/workflows/ci.yml",
  ".GitHub/Workflows/CI.YAML",
  ".github/actions/setup/index.js",
  ".github",
  ".github/workflows",
  "tools/release/action.yml",
  ".gitlab-ci.yml",
  "ci/web.gitlab-ci.yml",
  ".gitlab/ci/test.yml",
  ".circleci/config.yml",
  ".buildkite/pipeline.yml",
  "Jenkinsfile",
  "services/api/Jenkinsfile.release",
  "azure-pipelines-release.yaml",
  ".travis.yml",
  "bitbucket-pipelines.yml",
  ".drone.star",
  ".forgejo/workflows/test.yml",
])("%s defines CI", (path) => expect(isCiPath(path)).toBe(true));

test.each([
  "README.md",
  ".github/CODEOWNERS",
  ".github/ISSUE_TEMPLATE/bug.yml",
  ".github/workflows.md",
  "docs/.github/workflows/example.yml",
  "src/transaction.yml",
  "src/action.ts",
  "drones.yml",
  "docker-compose.yml",
])("%s does not", (path) => expect(isCiPath(path)).toBe(false));
