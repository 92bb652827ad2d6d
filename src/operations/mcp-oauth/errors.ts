import type * as z from "zod";
import { messageOf, PaddockError } from "../../protocol/errors.ts";
import { validate } from "../../protocol/validate.ts";

/** A refusal that also has one of OAuth's error codes, by which a client decides what to do next. */
export class OAuthError extends PaddockError {
  readonly oauthCode: string;

  constructor(oauthCode: string, message: string) {
    super("invalid_argument", message);
    this.oauthCode = oauthCode;
  }
}

/** As `validate`, where OAuth has a code of its own for the failure. */
export function validateAs<Schema extends z.ZodType>(code: string, schema: Schema, value: unknown): z.output<Schema> {
  try {
    return validate(schema, value);
  } catch (error) {
    throw new OAuthError(code, messageOf(error));
  }
}
