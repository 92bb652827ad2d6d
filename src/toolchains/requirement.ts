/** What one file says about one tool. With neither `pin` nor `range`, any version will do. */
export interface Requirement {
  readonly tool: string;
  readonly file: string;
  /** As it is written, such as `v22`, `lts/iron` or `temurin-17.0.9+9`. */
  readonly pin?: string | undefined;
  /** In npm's notation. */
  readonly range?: string | undefined;
}
