import * as z from "zod";
import { environmentSettings } from "./environment.ts";

/** For editors. The last two fields tell Visual Studio Code that the file may have what plain JSON may not. */
export function environmentJsonSchema(): object {
  const schema = z.toJSONSchema(environmentSettings, { io: "input", target: "draft-7" });
  return { ...schema, title: "paddock.json", allowComments: true, allowTrailingCommas: true };
}
