import { PaddockError } from "./errors.ts";

const FORMS = "Give owner/repo, https://host/owner/repo or git@host:owner/repo.git";

/**
 * A repository's one spelling, `https://host/path` with no `.git`, from any form that people paste.
 * No error quotes the text, as it may hold a token.
 *
 * @example
 * repositoryUrl("git@github.com:acme/site.git"); // "https://github.com/acme/site"
 */
export function repositoryUrl(pasted: string): string {
  const url = URL.parse(withScheme(pasted.trim()));
  if (!url || !/^(https?|ssh|git):$/.test(url.protocol)) throw refusal(`is not a repository's URL. ${FORMS}`);
  const overSsh = url.protocol === "ssh:";
  if (url.password || (url.username && !overSsh) || /token|key|secret|password/i.test(url.search)) {
    throw refusal(
      "holds a user name or a token, which would end up in the container. Leave it out, and store the token as the " +
        "credential of an egress rule: PUT /v1/egress-rules/github",
    );
  }
  if (url.port && !overSsh) {
    throw refusal(
      "names a port, and a sandbox reaches only 443. Leave it out, and put it in an egress rule's upstream",
    );
  }
  const host = url.hostname.toLowerCase().replace(/^(www|ssh)\.(?=github\.com$)/, "");
  const path = url.pathname.replaceAll(/\/+/g, "/").replace(/(\.git|\/)+$/i, "");
  if (!/^[a-z\d.-]+$/.test(host) || !/^(\/([\w.~+@-]|%20)+)+$/.test(path) || /\/\.+$/.test(path)) {
    throw refusal(`is not a repository's URL. ${FORMS}`);
  }
  const isPage = host === "github.com" ? path.split("/").length !== 3 : path.includes("/-/");
  if (isPage || !/^(#readme)?$/.test(url.hash)) {
    throw refusal(`is not that of a repository itself. ${FORMS}, and name a branch, a tag or a commit as ref`);
  }
  return `https://${host}${path}`;
}

/** As `repositoryUrl`, for text that may well be no such URL, such as a remote in a git configuration. */
export function repositoryUrlIfAny(text: string): string | undefined {
  try {
    return repositoryUrl(text);
  } catch (error) {
    if (error instanceof PaddockError) return undefined;
    throw error;
  }
}

export function repositoryName(url: string): string {
  return url.replaceAll(/^https:\/\/|\.git$/g, "");
}

function withScheme(text: string): string {
  if (text.includes("://")) return text.replace(/^git\+/, "");
  const [, host, path] = /^(?:[\w.-]+@)?([\w-]+(?:\.[\w-]+)+):(?!\d+\/)([^@]+)$/.exec(text) ?? [];
  if (host) return `ssh://${host}/${path}`;
  // An owner's name on GitHub has no dot, and a host's has one.
  if (/^[\w-]+\/[^/]+\/?$/.test(text)) return `https://github.com/${text}`;
  return /^\w[^/]*\.[^/]+\//.test(text) ? `https://${text}` : "";
}

function refusal(reason: string): PaddockError {
  return new PaddockError("invalid_argument", `The URL ${reason}.`);
}
