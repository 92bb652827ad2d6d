import * as z from "zod";

/** Every error code, with its HTTP status. */
export const STATUS_OF = {
  invalid_argument: 400,
  invalid_path: 400,
  invalid_env: 400,
  program_not_found: 400,
  cwd_not_found: 400,
  not_a_directory: 400,
  is_a_directory: 400,
  unauthorized: 401,
  forbidden: 403,
  path_escape: 403,
  permission_denied: 403,
  egress_denied: 403,
  ci_change_refused: 403,
  not_found: 404,
  timed_out: 408,
  conflict: 409,
  cursor_expired: 410,
  too_large: 413,
  range_not_satisfiable: 416,
  unsupported: 422,
  missing_credential: 422,
  repository_not_found: 422,
  repository_moved: 422,
  ref_not_found: 422,
  credential_refused: 422,
  git_failed: 422,
  setup_failed: 422,
  limit_exceeded: 429,
  budget_exceeded: 429,
  rate_limited: 429,
  internal: 500,
  upstream_failed: 502,
  unavailable: 503,
  interrupted: 503,
  save_failed: 503,
  disk_full: 507,
} as const;

export type ErrorCode = keyof typeof STATUS_OF;
const errorCode = z.enum(Object.keys(STATUS_OF) as [ErrorCode, ...ErrorCode[]]);

export const errorBody = z.object({ error: z.object({ code: errorCode, message: z.string() }) }).meta({ id: "Error" });
export type ErrorBody = z.infer<typeof errorBody>;

/** The one exception class. Its message names the cause and the way out. */
export class PaddockError extends Error {
  override readonly name = "PaddockError";
  readonly code: ErrorCode;
  readonly status: number;

  constructor(code: ErrorCode, message: string, options: ErrorOptions & { failedPrecondition?: boolean } = {}) {
    super(message, options);
    this.code = code;
    this.status = options.failedPrecondition ? 412 : STATUS_OF[code];
  }

  static fromBody({ error }: ErrorBody, status: number): PaddockError {
    return new PaddockError(error.code, error.message, { failedPrecondition: status === 412 });
  }

  /** Recognises one of ours, also after RPC, which keeps an error's fields but not its class. */
  static from(error: unknown): PaddockError | undefined {
    if (error instanceof PaddockError) return error;
    const fields = z.object({ code: errorCode, message: z.string(), status: z.number() }).safeParse(error);
    return fields.success ? PaddockError.fromBody({ error: fields.data }, fields.data.status) : undefined;
  }

  toBody(): ErrorBody {
    return { error: { code: this.code, message: this.message } };
  }

  toResponse(): Response {
    return Response.json(this.toBody(), { status: this.status });
  }
}

export function tokenEnded(): PaddockError {
  return new PaddockError("unauthorized", "This token has been revoked, or has expired.");
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
