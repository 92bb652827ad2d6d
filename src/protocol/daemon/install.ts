/** The exit code of an install that Paddock chose, if only projects in subfolders failed. No package manager uses it. */
export const SUBFOLDERS_FAILED = 199;
