import * as z from "zod";
import { limits } from "./limits/index.ts";

export const WORKSPACE = "/workspace";
/** What an agent leaves here is kept with its task. */
export const ARTIFACTS = "/artifacts";

export const timestamp = z.iso.datetime();

export function isoTime(epochMs: number): string {
  return new Date(epochMs).toISOString();
}

export function byteLength(text: string): number {
  return new TextEncoder().encode(text).length;
}

/** A check whose failure is `too_large` rather than `invalid_argument`. */
export function atMostBytes<T>(maxBytes: number, textOf: (value: T) => string): z.core.$ZodCheck<T> {
  return z.refine<T>((value) => byteLength(textOf(value)) <= maxBytes, {
    error: `is over the limit of ${maxBytes} bytes`,
    params: { tooLarge: true },
  });
}

export function boundedText(maxBytes: number): z.ZodString {
  return z.string().check(atMostBytes(maxBytes, String));
}

/** Text that the kernel takes as an argument, a path or a variable's value. */
export const systemText = z
  .string()
  .refine((text) => !text.includes("\0"), { error: "may not contain a NUL character", abort: true });

export const name = z
  .string()
  .min(1)
  .max(limits.nameChars)
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), "may not contain control characters")
  .refine((text) => text !== "." && text !== "..", 'may not be "." or "..", which no URL can carry');

export const id = z.string().min(1).max(limits.nameChars);

export const envName = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "is not a variable name: use letters, digits and _, and start with no digit");

export const env = z
  .record(envName, systemText)
  .check(atMostBytes(limits.envBytes, (variables) => Object.entries(variables).flat().join("=")));

export const labels = z
  .record(
    z.string().regex(/^[\w./-]{1,63}$/, "must be 1 to 63 letters, digits or . _ / -"),
    z.string().max(limits.labelChars),
  )
  .refine((entries) => Object.keys(entries).length <= limits.labels, `may have at most ${limits.labels} entries`);

/** An absolute path in the workspace, in its one normal spelling. */
export const workspacePath = z
  .string()
  .refine(
    (path) => /^\/workspace(\/(?!\.\.?(\/|$))[^/\0]+)*$/.test(path),
    `must be ${WORKSPACE} or a folder under it, with no ".."`,
  );

/** A folder as callers type it: absolute, or relative to the workspace. */
export const workspaceFolder = z
  .string()
  .max(4096)
  .transform((path) => {
    const absolute = path.startsWith("/") ? path : `${WORKSPACE}/${path}`;
    return `/${absolute
      .split("/")
      .filter((part) => part !== "" && part !== ".")
      .join("/")}`;
  })
  .pipe(workspacePath);

export const nothing = z.void();

export const paging = {
  cursor: z.string().max(8192).optional().describe("From the page before."),
  limit: z.int().min(1).max(limits.pageItems).default(limits.defaultPageItems),
};
export type Paging = z.output<z.ZodObject<typeof paging>>;

export interface Page<Item> {
  items: Item[];
  cursor?: string | undefined;
}

export function page<Item extends z.ZodType>(item: Item): z.ZodType<Page<z.output<Item>>> {
  return z.object({ items: z.array(item), cursor: z.string().optional().describe("Present if there is more.") });
}
