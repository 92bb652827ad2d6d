import type { JSX } from "preact";
import { useId, useState } from "preact/hooks";
import { signedIn } from "../state/account.ts";
import { useRead } from "../state/query.ts";
import { Field } from "../ui/fields.tsx";

interface Props {
  readonly usual?: { readonly url: string; readonly ref?: string | undefined } | undefined;
  readonly required?: boolean;
}

/** A form's `repo` and `ref`, which take any text and suggest what GitHub lets Paddock see. */
export function RepositoryFields({ usual, required }: Props): JSX.Element {
  const { paddock } = signedIn();
  const id = useId();
  const [typed, setTyped] = useState(usual?.url);
  const connection = useRead(["github"], () => paddock.getGitHub()).data;
  const enabled = connection?.hasCredential === true;
  // This can take many calls to GitHub, so it is not read again after each action.
  const read = useRead(["repositories", connection?.updatedAt], () => paddock.listGitHubRepositories(), {
    staleTime: "static",
    enabled,
  });
  const repositories = read.data?.items ?? [];
  const repo = repositories.find(({ name, url }) => name === typed || url === typed)?.name;
  const branches = useRead(["branches", repo], () => paddock.listGitHubBranches({ repo: String(repo) }), {
    enabled: repo !== undefined,
  });
  return (
    <>
      <Field
        label="Repository"
        name="repo"
        class="wide"
        placeholder="owner/repo or a URL"
        defaultValue={usual?.url}
        required={required}
        list={`${id}-repositories`}
        onInput={({ currentTarget }) => setTyped(currentTarget.value.trim())}
      />
      <Field
        label="Branch"
        name="ref"
        placeholder="Default"
        defaultValue={usual?.ref}
        list={`${id}-branches`}
        // A draft fills in the repository with no event.
        onFocus={({ currentTarget: { form } }) => form && setTyped(String(new FormData(form).get("repo")).trim())}
      />
      <datalist id={`${id}-repositories`}>
        {repositories.map(({ name, url }) => (
          // `owner/repo` alone means github.com.
          <option key={name} value={connection?.host === "github.com" ? name : url} />
        ))}
      </datalist>
      <datalist id={`${id}-branches`}>
        {branches.data?.items.map(({ name }) => (
          <option key={name} value={name} />
        ))}
      </datalist>
    </>
  );
}
