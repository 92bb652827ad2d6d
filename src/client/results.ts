import type { paddockRoutes, sandboxRoutes } from "../protocol/api/index.ts";
import type { Arguments, Result } from "../protocol/route.ts";

/** The owner and a sandbox both have a `listTasks`. Here it is the owner's. A sandbox's lists a session's background jobs. */
type AllRoutes = typeof paddockRoutes & Omit<typeof sandboxRoutes, "listTasks">;

/**
 * What a method takes.
 *
 * @example
 * const settings: InputOf<"createSandbox"> = { repo: { url: "acme/site" } };
 */
export type InputOf<Method extends keyof AllRoutes> = NonNullable<Arguments<AllRoutes[Method]>[0]>;

/** What a method resolves to. For one that streams, it is the `Response` that RPC gives. */
export type ResultOf<Method extends keyof AllRoutes> = Result<AllRoutes[Method]>;

// The results that have no name of their own in the protocol.
export type Identity = ResultOf<"whoAmI">;
export type NewToken = ResultOf<"createToken">;
export type SleepReport = ResultOf<"sleepAll">;
export type WrittenFile = ResultOf<"writeFile">;
export type FileStat = ResultOf<"statFile">;
export type SearchResult = ResultOf<"searchFiles">;
export type UploadResult = ResultOf<"uploadFolder">;
export type AnswerResult = ResultOf<"answerRequest">;
export type LocationResult = ResultOf<"setLocation">;
export type FetchResult = ResultOf<"gitFetch">;
export type MergeResult = ResultOf<"gitMerge">;
export type TaskTranscriptPage = ResultOf<"readTaskTranscript">;
export type GitHubAppLink = ResultOf<"startGitHubApp">;
export type GitHubBranch = ResultOf<"listGitHubBranches">["items"][number];
